import type { Difference } from './checker.ts';
import { STEPS, type Step } from './wire/steps.ts';

export const VIOLATIONS = [
  'lost rows',
  'doubled or stray rows',
  'runs reported as succeeded wrongly',
  'runs reported as failed wrongly',
  'stuck runs',
  'staging left over',
  'processes that crashed or hung',
] as const;
export type Violation = (typeof VIOLATIONS)[number];

function table(rows: readonly (readonly (string | number)[])[]): string {
  const widths = rows[0]?.map((_, at) => Math.max(...rows.map((row) => String(row[at]).length))) ?? [];
  const cell = (value: string | number, at: number): string =>
    at === 0 ? String(value).padEnd(widths[at] ?? 0) : String(value).padStart(widths[at] ?? 0);
  return rows.map((row) => row.map(cell).join('  ')).join('\n');
}

/** All that one round has done and found. */
export class Tally {
  readonly faults: { kind: string; step: Step }[] = [];
  readonly counts = new Map<string, number>();
  readonly violations = new Map<Violation, number>(VIOLATIONS.map((name) => [name, 0]));
  /** A line for each violation. */
  readonly findings: string[] = [];
  /** Kinds of fault that could not be injected, each with the reason. */
  readonly leftOut: string[] = [];
  readonly say: (line: string) => void;

  constructor(say: (line: string) => void) {
    this.say = say;
  }

  count(name: string, amount = 1): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + amount);
  }

  violate(violation: Violation, detail: string, amount = 1): void {
    this.violations.set(violation, (this.violations.get(violation) ?? 0) + amount);
    this.findings.push(`${violation}: ${detail}`);
    this.say(`VIOLATION ${violation}: ${detail}`);
  }

  /** Returns whether there is any difference. */
  violateBy({ lost, doubled }: Difference, where: string): boolean {
    const note = (violation: Violation, rows: readonly string[]): void => {
      if (rows.length > 0) this.violate(violation, `${rows.length} ${where}, such as ${rows[0]}`, rows.length);
    };
    note('lost rows', lost);
    note('doubled or stray rows', doubled);
    return lost.length + doubled.length > 0;
  }

  toString(): string {
    const byStep = (name: string, faults: Tally['faults']): (string | number)[] => [
      name,
      ...STEPS.map((step) => faults.filter((fault) => fault.step === step).length),
      faults.length,
    ];
    const kinds = [...new Set(this.faults.map(({ kind }) => kind))].toSorted();
    const ofKind = (name: string): Tally['faults'] => this.faults.filter(({ kind }) => kind === name);
    const parts = [
      table([
        ['Faults', ...STEPS, 'all'],
        ...kinds.map((kind) => byStep(kind, ofKind(kind))),
        byStep('all', this.faults),
      ]),
      this.leftOut.map((line) => `Left out: ${line}`).join('\n'),
      table([...this.counts].toSorted(([a], [b]) => a.localeCompare(b))),
      table([...this.violations]),
      this.findings.join('\n'),
    ];
    return parts.filter(Boolean).join('\n\n');
  }
}
