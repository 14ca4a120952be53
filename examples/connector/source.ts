import type { RunContext, Source } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import type { FixedWidthConfig } from './config.ts';
import { findFile, readLines } from './export-file.ts';
import { writeSegment } from './segment.ts';

const TYPES = {
  string: { kind: 'string' },
  bigint: { kind: 'integer', bits: 64, signed: true },
  date: { kind: 'date' },
} as const;

export function openFixedWidth({ path, columns }: FixedWidthConfig, context: RunContext): Source {
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    identity: 'fixed_width',
    check: nothing,
    discard: nothing,
    close: nothing,

    async missing() {
      try {
        await findFile(path, context);
        return undefined;
      } catch (error) {
        if (error instanceof TidegateError && error.code === 'not_found') return `the file ${path}`;
        throw error;
      }
    },

    async describe() {
      await findFile(path, context);
      return {
        label: `fixed-width ${path}`,
        columns: columns.map(({ name, type }) => ({ name, type: TYPES[type] })),
        route: 'rows',
        routeReason: 'The lines are cut into fields here.',
        statements: [],
      };
    },

    async plan() {
      const file = await findFile(path, context);
      const fingerprint = JSON.stringify(file);
      return { splits: [{ label: path, weight: file.bytes, spec: fingerprint }], fingerprint };
    },

    async read(split, request) {
      const { lines, total } = await readLines((await findFile(path, context)).path, context);
      if (JSON.stringify(await findFile(path, context)) !== split.spec)
        throw new TidegateError('source_changed', `${path} changed during the run`, { hint: 'Run the job again.' });
      await request.emit(await writeSegment(lines, columns, request, context));
      // The exporter's own count. With `lines.length`, a lost line would pass the checks.
      return { rows: total, leaves: {} };
    },
  };
}
