// The first of a transformed load's two comparisons: what each source states, against what reached the transforms.
import { compared, compareProfiles, type Finding } from '../checks/compare-profiles.ts';
import { profileSegment } from '../checks/source-profile.ts';
import {
  leavesOf,
  mergeProfiles,
  type Measure,
  type Profile,
  type RunContext,
  type Segment,
  type Stated,
} from '../contract/index.ts';
import type { SourceNode } from './chain.ts';

/** One split of one source. */
export interface Reading {
  table: string;
  stated: Stated;
  found: Profile;
}

/** A column of an unsupported type is not read, and is NULL to the transforms. */
export const readColumns = ({ columns }: SourceNode): SourceNode['columns'] =>
  columns.filter(({ type }) => type.kind !== 'unsupported');

const measuresOf = (node: SourceNode): Measure[] =>
  node.isMeasured ? readColumns(node).map(({ name, type }) => ({ name, type, from: name, fill: null })) : [];

/** `kept` is the segment as the transforms get it. */
export function measureKept(node: SourceNode, kept: Segment, context: RunContext): Promise<Profile> {
  const whole = { ...kept, figuresFollow: false };
  return profileSegment(whole, measuresOf(node), node.columns, { ...context, verify: 'standard' });
}

export const together = (node: SourceNode, profiles: readonly Profile[]): Profile =>
  mergeProfiles(leavesOf(measuresOf(node)), profiles);

/** `rows` is the server's own count, where it has one. Figures that the source does not state are not listed. */
export function compareReadings(node: SourceNode, readings: readonly Reading[], rows: number | undefined): Finding[] {
  const [stated, found] = [
    together(
      node,
      readings.map((reading) => reading.stated),
    ),
    together(
      node,
      readings.map((reading) => reading.found),
    ),
  ];
  for (const [path, figures] of Object.entries(stated.leaves))
    if (figures.boundsUnsure) stated.leaves[path] = { ...figures, min: undefined, max: undefined };
  const [, ...values] = found.rows === 0 ? [] : compareProfiles(measuresOf(node), stated, found);
  return [
    compared('rows read', String(rows ?? stated.rows), String(found.rows)),
    ...values.filter(({ status }) => status !== 'not checked'),
  ];
}
