import { ROW_HASH, type Check } from '@tidegate/job';
import {
  leavesOf,
  type Figures,
  type Leaf,
  type Measure,
  type MeasuredScalar,
  type Profile,
  type Tally,
} from '../contract/index.ts';
import { displayExact, displayValue } from './display.ts';

export type Finding = Omit<Check, 'sink'>;

export function compared(
  name: string,
  source: string | null,
  target: string | null,
  same = source === target,
): Finding {
  return { name, status: same ? 'matched' : 'mismatched', source, target };
}

export function notChecked(name: string, reason = 'the source does not state it'): Finding {
  return { name, status: 'not checked', source: null, target: null, reason };
}

function compareExtreme(leaf: Leaf, which: 'min' | 'max', source: Figures, target: Figures): Finding {
  const name = `${leaf.path}: ${which}`;
  const [expected, found] = [source[which], target[which]];
  if (expected === undefined || found === undefined) return notChecked(name, source.unknown);
  const key = (figure: string | null): string | null => {
    if (figure === null) return null;
    if (leaf.type.kind === 'float') return String(Number(figure));
    return source.millisOnly ? String(BigInt(figure) - (((BigInt(figure) % 1000n) + 1000n) % 1000n)) : figure;
  };
  const shown = (figure: string | null): string | null => (figure === null ? null : displayValue(leaf.type, figure));
  return compared(name, shown(key(expected)), shown(key(found)), key(expected) === key(found));
}

/** Floats added in another order differ in their last digits; more than that is a different sum. */
function compareRoundedSums(name: string, source: Figures, target: Figures): Finding {
  const { roundedSum: expected = Number.NaN, values = 0 } = source;
  const found = target.roundedSum ?? Number.NaN;
  const largest = Math.max(Math.abs(Number(source.min ?? target.min)), Math.abs(Number(source.max ?? target.max)));
  const slack = Number.EPSILON * largest * values * (4 + Math.sqrt(values) * 8 + values / 4);
  if (!Number.isFinite(expected) || !Number.isFinite(slack))
    return notChecked(name, source.unknown ?? 'the sum is not finite');
  return {
    ...compared(name, String(expected), String(found), Math.abs(expected - found) <= slack),
    reason: 'compared within rounding',
  };
}

function compareSums({ path, type }: Leaf, source: Figures, target: Figures): Finding {
  const name = `${path}: ${type.kind === 'string' || type.kind === 'binary' ? 'bytes' : 'sum'}`;
  if (source.sum === undefined && source.roundedSum !== undefined && type.kind === 'float')
    return compareRoundedSums(name, source, target);
  if (source.sum === undefined || target.sum === undefined) return notChecked(name, source.unknown);
  // A sink adds up in at most 256 bits.
  const wrapped = (sum: string): string =>
    displayExact(String(BigInt.asIntN(256, BigInt(sum))), type.kind === 'decimal' ? type.scale : 0);
  const finding = compared(name, wrapped(source.sum), wrapped(target.sum));
  return ['float', 'date', 'timestamp', 'instant'].includes(type.kind) ? { ...finding, opaque: true } : finding;
}

function compareLeaf(leaf: Leaf, source: Profile, target: Profile): Finding[] {
  const [expected, found] = [source.leaves[leaf.path] ?? {}, target.leaves[leaf.path] ?? {}];
  const isColumn = leaf.path === leaf.column;
  const name = `${leaf.path}: ${isColumn ? 'nulls' : 'values'}`;
  const count = ({ rows }: Profile, values: number): string => String(isColumn ? rows - values : values);
  const { respelled } = leaf.type as MeasuredScalar;
  // A footer's count includes the repeats that a set drops.
  const countsRepeats = respelled === 'once' && expected.unknown !== undefined;
  const counted =
    expected.values === undefined || found.values === undefined || countsRepeats
      ? notChecked(name, expected.unknown)
      : compared(name, count(source, expected.values), count(target, found.values));
  const others = [
    compareExtreme(leaf, 'min', expected, found),
    compareExtreme(leaf, 'max', expected, found),
    compareSums(leaf, expected, found),
  ];
  const isRespelled = respelled === 'freely';
  return [
    counted,
    ...others.map((finding) => (isRespelled ? notChecked(finding.name, 'the sink respells these values') : finding)),
  ];
}

function compareTally(name: string, { expected, found, opaque, rowByRow, unknown }: Tally): Finding {
  if (unknown !== undefined) return notChecked(name, unknown);
  if (!rowByRow) return { ...compared(name, expected, found), ...(opaque && { opaque }) };
  const { tolerance, outliers } = rowByRow;
  if (outliers === 0) return { ...compared(name, expected, found, true), reason: `each row agrees ${tolerance}` };
  const rows = outliers === 1 ? '1 row does' : `${outliers} rows do`;
  return { ...compared(name, expected, found, false), reason: `${rows} not agree ${tolerance}` };
}

export function compareProfiles(measures: readonly Measure[], source: Profile, target: Profile): Finding[] {
  return [
    compared('rows', String(source.rows), String(target.rows)),
    ...measures.flatMap((measure) =>
      measure.unchecked === undefined
        ? leavesOf([measure]).flatMap((leaf) => compareLeaf(leaf, source, target))
        : [notChecked(`${measure.name}: values`, measure.unchecked)],
    ),
    ...Object.entries(target.built ?? {}).map(([name, tally]) => compareTally(name, tally)),
  ];
}

export function differingBuckets(source: Profile, target: Profile): number[] {
  const buckets = new Set([...Object.keys(source.hashes ?? {}), ...Object.keys(target.hashes ?? {})]);
  return [...buckets].filter((bucket) => source.hashes?.[bucket] !== target.hashes?.[bucket]).map(Number);
}

export function compareHashes(source: Profile, target: Profile): Finding {
  if (!source.hashes || !target.hashes)
    return notChecked(ROW_HASH, 'only Parquet and text have a second reader to hash them');
  const total = (hashes: Record<string, string>): string =>
    BigInt.asUintN(
      64,
      Object.values(hashes).reduce((sum, hash) => sum + BigInt(hash), 0n),
    ).toString(16);
  return compared(ROW_HASH, total(source.hashes), total(target.hashes), differingBuckets(source, target).length === 0);
}
