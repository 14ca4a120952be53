import { messageOf, TidegateError } from '@tidegate/job';
import { RE2JS } from 're2js';
import type { KafkaClient, Topic } from '../client/client.ts';
import type { KafkaSourceConfig } from './config.ts';

/** Kafka's own topics, and those of the sink. No pattern takes one. */
export const isHidden = ({ name, isInternal }: Topic): boolean => isInternal || /^(__|_tidegate)/.test(name);

/** RE2 takes linear time, whatever the pattern. */
export function topicTest(pattern: string): (name: string) => boolean {
  try {
    const compiled = RE2JS.compile(pattern);
    return (name) => compiled.matches(name);
  } catch (cause) {
    throw new TidegateError('bad_job', `Cannot read topic_pattern: ${messageOf(cause)}.`, {
      hint: 'Write a regular expression, such as logs\\..*, or use `topic` with the wildcard *.',
      cause,
    });
  }
}

export interface Selected {
  clusterId: string | null;
  /** In order of name. */
  topics: Topic[];
  /** Those that the job names, and that do not exist. */
  absent: string[];
}

/** The topics that a source reads. */
export class Selection {
  /** For people. */
  readonly label: string;
  /** A regular expression of every name that it takes. */
  readonly pattern: string;
  private readonly names: string[];
  private readonly matches: ((name: string) => boolean) | undefined;

  constructor({ topic = [], topic_pattern }: Pick<KafkaSourceConfig, 'topic' | 'topic_pattern'>) {
    const patternOf = (globs: string[]): string => globs.join('|').replaceAll('.', '\\.').replaceAll('*', '.*');
    const open = topic_pattern ?? patternOf(topic.filter((name) => name.includes('*')));
    this.label = topic_pattern ?? topic.join(', ');
    this.pattern = topic_pattern ?? patternOf(topic);
    this.names = [...new Set(topic.filter((name) => !name.includes('*')))];
    this.matches = open === '' ? undefined : topicTest(open);
  }

  /** Asks afresh, once. */
  async find(client: KafkaClient): Promise<Selected> {
    // Asked for by name, a topic that the user may not see is refused rather than left out.
    const { clusterId, topics } = await client.metadata(this.names);
    if (this.matches) {
      for (const topic of (await client.metadata()).topics.values())
        if (!isHidden(topic) && this.matches(topic.name)) topics.set(topic.name, topic);
    }
    return {
      clusterId,
      topics: [...topics.values()].sort((a, b) => (a.name < b.name ? -1 : 1)),
      absent: this.names.filter((name) => !topics.has(name)),
    };
  }
}
