type Step = Record<string, unknown>;

/** Of an option that takes one text or a list. */
export const textsOf = (value: unknown): string[] => [value].flat().filter((item) => typeof item === 'string');

/** Whether a source gives messages or lines, which its options turn into columns. */
export const readsRecords = (end: { type?: unknown } | undefined): boolean =>
  ['kafka', 'socket', 'tail', 'fakestream'].some((type) => type === end?.type);

export const isEndless = (source: Step): boolean =>
  readsRecords(source) ? source['until'] === undefined : String(source['follow']) === 'true';

/** The source's topic, if it names just one. */
export function topicOf(source: Step): string | undefined {
  const [topic, ...others] = [source['topic']].flat();
  return typeof topic === 'string' && others.length === 0 && !topic.includes('*') ? topic : undefined;
}

/** What a source of records reads, as it is written. */
export const topicsText = (source: Step): string | undefined =>
  textsOf(source['topic'] ?? source['topic_pattern']).join(', ') || undefined;
