// A place in some topics, as `start` and a cursor's value spell it.

export type Edge = 'earliest' | 'latest';
/** By topic, and then by partition. */
export type GivenOffsets = Map<string, Map<number, number | Edge>>;

export type Place =
  | { kind: Edge }
  | { kind: 'group' }
  | { kind: 'time'; text: string }
  | { kind: 'offsets'; offsets: GivenOffsets };

export const PLACE_FORMS =
  'earliest, latest, group, a time such as 2026-01-31 10:00:00, or offsets such as orders:0=120,1=98';

const TIME = /^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?(?:Z|[+-]\d\d:\d\d)?)?$/;
const TOPIC = /^([\w.-]{1,249}):(.+)$/;
const OFFSET = /^(\d{1,9})=(\d{1,15}|earliest|latest)$/;

function parseOffsets(text: string): GivenOffsets | undefined {
  const offsets: GivenOffsets = new Map();
  for (const part of text.split(/\s+/)) {
    const [, topic, list] = TOPIC.exec(part) ?? [];
    if (topic === undefined || list === undefined) return undefined;
    const own = offsets.get(topic) ?? new Map<number, number | Edge>();
    offsets.set(topic, own);
    for (const pair of list.split(',')) {
      const [, partition, offset] = OFFSET.exec(pair) ?? [];
      if (offset === undefined || own.has(Number(partition))) return undefined;
      own.set(Number(partition), offset === 'earliest' || offset === 'latest' ? offset : Number(offset));
    }
  }
  return offsets;
}

export function parsePlace(written: string): Place | undefined {
  const text = written.trim();
  if (text === 'earliest' || text === 'latest' || text === 'group') return { kind: text };
  if (TIME.test(text)) return { kind: 'time', text };
  const offsets = parseOffsets(text);
  return offsets && { kind: 'offsets', offsets };
}

/** Each topic's offsets are in order, from partition 0. */
export const spellOffsets = (topics: readonly { name: string; offsets: readonly (number | Edge)[] }[]): string =>
  topics
    .map(({ name, offsets }) => `${name}:${offsets.map((offset, index) => `${index}=${offset}`).join(',')}`)
    .join(' ');
