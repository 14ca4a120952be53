import type { Json, SinkPlan } from '@tidegate/engine/contract';
import type { Topic } from '../client/client.ts';
import type { KafkaSinkConfig } from './config.ts';
import type { Producer } from './producer.ts';
import { plainKeyOf, type Shape } from './shape.ts';

export interface Claim {
  producer: Producer;
  timeoutSeconds: number;
  /** Of the position that the run goes on from. */
  offset: number;
}

/** The handle of a run's staging. */
export interface Load {
  shape: Shape;
  topicId?: string;
  partitions: number;
  carried?: { claim: Claim; position: Json };
}

export const timeoutOf = ({ transaction_timeout }: KafkaSinkConfig, isStream: boolean): number =>
  transaction_timeout ?? (isStream ? 120 : 900);

function placing({ partition }: KafkaSinkConfig, shape: Shape): string {
  const names = shape.key.map(({ name }) => name).join(', ');
  const key = names && `The key is ${plainKeyOf(shape) ? names : `a JSON object of ${names}`}. `;
  if (partition !== undefined) return `${key}All go to partition ${partition}, in the source's order.`;
  return `${key}${key ? 'It picks the partition' : 'The partitions take turns'}, and each has its messages in the source's order.`;
}

export function sinkPlanOf(config: KafkaSinkConfig, shape: Shape, topic: Topic | undefined): Omit<SinkPlan, 'columns'> {
  const value = shape.line ? `the bytes of ${shape.line.name}` : 'a JSON object';
  return {
    measures: shape.columns.loaded.map(({ measure }) => measure),
    replaces: false,
    incarnation: topic?.id ?? '',
    effect: [
      `Appends a message for each row to ${config.topic}: ${value}. ${placing(config, shape)}`,
      'The run is one transaction, which is read back and checked before its commit. The commit cannot be rolled back.',
      'Consumers with isolation.level=read_committed get each row once, and wait while the transaction is open.',
      "Those with read_uncommitted, Java's default, also get unchecked messages, and those of runs that failed.",
    ],
    statements: [],
    creates: topic
      ? undefined
      : `CREATE TOPIC ${config.topic}${config.partitions ? ` PARTITIONS ${config.partitions}` : ''}`,
  };
}
