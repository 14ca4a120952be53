import { useState } from 'react';
import { useRead } from '../../api/hooks.ts';
import { SOURCE, type TaskFile, type TaskView } from '../model/document.ts';
import { schemaTypeOf } from '../model/records.ts';

export interface Inference {
  /** Lists the columns that the topic's records have now. */
  start(this: void): void;
  isBusy: boolean;
  /** Why the last one found none. */
  problem: { message: string; hint?: string } | undefined;
}

export function useInference(view: TaskView | undefined, edit: (change: (file: TaskFile) => void) => void): Inference {
  const [isWanted, setWanted] = useState(false);
  const [problem, setProblem] = useState<Inference['problem']>();
  const { type, connection, topic, topic_pattern, encoding, format } = view?.source ?? {};
  // A socket cannot be sampled: to look at a line is to take it.
  const isBusy = isWanted && type === 'kafka' && format === 'json';
  const source = { type, connection, topic, topic_pattern, encoding, format };
  const { data, error, isFetching } = useRead(
    'post',
    'preview',
    { body: { definition: JSON.stringify({ sources: [source] }), limit: 1, keepGoing: true } },
    { enabled: isBusy, freshFor: 0 },
  );
  if (isWanted && !isBusy) setWanted(false);
  if (isBusy && !isFetching && (data ?? error)) {
    setWanted(false);
    setProblem(error ?? data?.problem);
    // Until it has seen an object, a preview shows each record whole.
    const found = (error ? [] : (data?.columns ?? [])).filter(({ name }) => name !== 'raw_message');
    edit((file) => {
      for (const { name, type: seen } of found)
        if (file.view.source.schema?.[name] === undefined) file.set([...SOURCE, 'schema', name], schemaTypeOf(seen));
    });
  }
  return { start: () => setWanted(true), isBusy, problem };
}
