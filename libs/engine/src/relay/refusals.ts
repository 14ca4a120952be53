import { TidegateError, type Job } from '@tidegate/job';
import type { Relay } from '../contract/index.ts';

export const noSpool = (where: string): TidegateError =>
  new TidegateError('unsupported', `rows pass between pools through a spool, and ${where} has none`, {
    hint: 'Ask the operator to set TIDEGATE_SPOOL for every process, or give source and sinks the same pool.',
  });

/** A feed keeps connections and records between batches, in the one process that owns the stream. */
export const endlessAfar = ({ name }: Job['sources'][number], { pool }: Relay): TidegateError =>
  new TidegateError('unsupported', `the source ${name} never ends, and only the pool ${pool} can reach it`, {
    hint: "Give a stream's source and sinks the same pool, or give the source an end, such as `until: caught_up`.",
  });

/** A call is answered with one datasource's connection. */
export const schemaFileAfar = ({ name }: Job['sources'][number], { pool }: Relay): TidegateError =>
  new TidegateError('unsupported', `the source ${name} is in the pool ${pool}, and its avsc in another datasource`, {
    hint: 'Write the schema itself as `avsc`, or use `schema`.',
  });
