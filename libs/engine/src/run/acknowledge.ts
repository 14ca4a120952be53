import { messageOf } from '@tidegate/job';
import type { Flow, Run } from './run-state.ts';

/** Tells the sources, and the stream, that their windows are confirmed in every sink. */
export async function acknowledge({ batch, context, recorder, sources }: Run, flows: readonly Flow[]): Promise<void> {
  for (const { reached = [], loads } of flows) {
    for (const { sourceAt, cursor } of reached) {
      const marks = loads.flatMap((load) => load.marks).filter(({ key }) => key.kind === 'cursor');
      if (batch?.sourceAt === sourceAt) batch.onPublished(cursor, marks);
      try {
        context.fence?.();
        await (await sources.get(sourceAt)).acknowledge?.(cursor);
      } catch (error) {
        recorder.note(`The rows are published, but the source could not be told so: ${messageOf(error)}`);
      }
    }
  }
}
