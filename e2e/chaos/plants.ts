import type { Tally } from './tally.ts';
import type { Damage, Hunter } from './wire/tap.ts';

/** Bugs that the checker must catch. To ClickHouse, each looks as if a worker had left out a statement or repeated it. */
export const PLANTS = {
  lose: { damage: 'swallow', statement: /\nALTER TABLE \S+partitions_target` REPLACE PARTITION/ },
  double: { damage: 'repeat', statement: /\nALTER TABLE \S+slice_target` ATTACH PARTITION/ },
  litter: { damage: 'swallow', statement: /\nDROP TABLE IF EXISTS \S+_split\d+`/ },
} satisfies Record<string, { damage: Damage; statement: RegExp }>;
export type Plant = keyof typeof PLANTS;

/** Plants the bug in the first statement that suits it. */
export function planter(plant: Plant, tally: Tally): Hunter {
  const { damage, statement } = PLANTS[plant];
  let isPlanted = false;
  return ({ text }) => {
    if (isPlanted || !statement.test(text)) return undefined;
    isPlanted = true;
    return { damage, spring: async () => tally.count('planted bugs'), done: () => {} };
  };
}
