import type { Check } from '@tidegate/job';
import { inputsOf, runsSql } from '../chain/chain.ts';
import { compareReadings, together, type Reading } from '../chain/readings.ts';
import { refuseMismatch } from '../checks/refuse-mismatch.ts';
import type { Profile } from '../contract/index.ts';
import type { Pinned, Run } from './run-state.ts';

/** What the sources of a flow gave. */
export interface Intake {
  /** Undefined where no SQL runs, so that the loads' own figures are the source's. */
  rows?: number;
  /** By table. */
  found?: Map<string, Profile>;
  checks: Check[];
}

/** Compares what each source states with what reached the transforms. */
export function verifyIntake(
  { recorder }: Run,
  { chain, rows }: Pinned,
  readings: readonly Reading[],
  outcome: string,
): Intake {
  if (!runsSql(chain)) return { checks: [] };
  const found = new Map<string, Profile>();
  const checks = chain.nodes.flatMap((node) => {
    if (node.kind !== 'source') return [];
    const own = readings.filter(({ table }) => table === node.table);
    found.set(
      node.table,
      together(
        node,
        own.map((reading) => reading.found),
      ),
    );
    const findings = compareReadings(node, own, rows[node.table]);
    const recorded = recorder.checks(node.label, findings);
    refuseMismatch(findings, node.label, outcome, 'Run the job again, and check the source if this comes back.');
    return recorded;
  });
  return { rows: inputsOf(chain).reduce((sum, { table }) => sum + (found.get(table)?.rows ?? 0), 0), found, checks };
}
