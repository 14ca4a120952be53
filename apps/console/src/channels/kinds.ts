import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { dataOf, type Schemas } from '@tidegate/client';
import type { Phrases } from '../text/language.ts';
import type { JsonSchema } from '../ui/schema-form.tsx';

export type Channel = Schemas['Channel'];

export const EVENT_NAMES = {
  failure: ['Failure', '运行失败'],
  mismatch: ['Mismatch', '校验不一致'],
  schema: ['Schema change', '表结构变更'],
  deadline: ['Missed deadline or lag', '超过时限或积压超限'],
} satisfies Phrases<Channel['events'][number]>;

export const CHANNEL_WORDS = {
  add: ['Add a channel', '添加渠道'],
  type: ['Type', '类型'],
  events: ['Events', '事件'],
} satisfies Phrases;

/** The schema of each type's settings, by type. */
export type Kinds = Map<string, JsonSchema>;

interface Description {
  components: { schemas: { ChannelSettings: { oneOf: JsonSchema[] } } };
}

async function readDescription(): Promise<{ data?: Description; response: Response }> {
  const response = await fetch('/api/openapi.json');
  return { response, data: response.ok ? ((await response.json()) as Description) : undefined };
}

async function readKinds(): Promise<Kinds> {
  const { oneOf } = (await dataOf(readDescription())).components.schemas.ChannelSettings;
  return new Map(oneOf.map((schema) => [schema.properties?.['type']?.enum?.[0] ?? '', schema]));
}

/** From the API's own description, so that a new type of channel needs no code here. */
export function useKinds(): UseQueryResult<Kinds> {
  return useQuery({ queryKey: ['channel kinds'], queryFn: readKinds, staleTime: Infinity, meta: { isRemote: true } });
}
