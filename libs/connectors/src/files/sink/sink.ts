import type { Json, LiveScope, RunContext, Sink, SinkPlan, SourceDescription } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { realPathOf } from '../../shared/limits.ts';
import { openStore } from '../open-store.ts';
import { recordLimitsOf } from './columns.ts';
import type { FileSinkConfig } from './config.ts';
import { contentsOf } from './contents.ts';
import { decisionSchema } from './decision.ts';
import { readingOptions } from './formats/index.ts';
import { existsAlready, inspect, type Load, planLoad } from './plan.ts';
import { filePublication } from './publication.ts';
import { measureFiles, placedIn } from './reading.ts';
import { readScope } from './scope.ts';
import { discardSite, incarnationOf, openSite, sweepSites } from './site.ts';
import { fileStaging, noSql } from './staging.ts';
import { isSurveyed, isSurveyedFor, noteSurvey } from './surveys.ts';
import { Target } from './target.ts';

const LEFT_ALONE = 'holds data already, so nothing is written to it';

async function describe(target: Target, config: FileSinkConfig, source: SourceDescription): Promise<SinkPlan> {
  const { load, plan } = await planLoad(target, config, source);
  const isStopped = await inspect(target, config, load);
  return {
    ...plan,
    incarnation: plan.replaces ? '' : await incarnationOf(target),
    effect: [...plan.effect, ...(isStopped ? [`As it is now, ${target.label} ${LEFT_ALONE}.`] : [])],
  };
}

async function begin(target: Target, config: FileSinkConfig, source: SourceDescription): ReturnType<Sink['begin']> {
  const { load, plan } = await planLoad(target, config, source);
  const wasSurveyed = !load.scope && isSurveyedFor(target, config, load);
  if (await inspect(target, config, load)) {
    if (config.if_exists === 'fail') throw existsAlready(target, load.scope ?? []);
    target.context.note(`${target.label} ${LEFT_ALONE}.`);
    return { plan: { ...plan, skipped: true }, handle: null };
  }
  const site = await openSite(target);
  const incarnation = plan.replaces ? '' : await incarnationOf(target, site);
  if (target.context.stream && !wasSurveyed) {
    await sweepSites(target, site.id);
    noteSurvey(target, config, load);
  }
  const stamp = target.context.stream && new Date().toISOString().replaceAll(/[^\dT]/g, '');
  return {
    plan: { ...plan, incarnation },
    handle: { ...load, site, stamp, isSurveyed: wasSurveyed } as unknown as Json,
  };
}

async function live(
  target: Target,
  config: FileSinkConfig,
  source: SourceDescription,
  spelled?: string,
): Promise<LiveScope> {
  const { load, plan } = await planLoad(target, config, source);
  const scope = spelled === undefined ? (config.only_written_partitions ? null : load.scope) : readScope(spelled);
  if (!scope) {
    throw new TidegateError('unsupported', `the job does not tell its rows from others in ${target.label}`, {
      hint: 'Only an overwrite can be checked again, and one with only_written_partitions only from the record of its run.',
    });
  }
  if (!(await target.exists(target.folder)))
    throw new TidegateError('not_found', `${target.label} does not exist`, { hint: 'Run the job to load it.' });
  return {
    measures: plan.measures,
    maxRejected: 0,
    profile: () =>
      target.call(async () => {
        const files = placedIn(target.folder, (await contentsOf(target, load.keys, scope)).files);
        return measureFiles(target, readingOptions(config, target.context), load, files);
      }),
    mergedRows: () => Promise.resolve(undefined),
    query: noSql,
  };
}

export async function openFileSink(config: FileSinkConfig, context: RunContext): Promise<Sink> {
  const { store, root } = openStore(config, context);
  // Two paths to one folder must share its lock.
  const target = new Target(config, store.isLocal ? await realPathOf(root) : root, context);
  return {
    identity: `${store.identity}${target.folder}`,
    label: target.label,
    async check() {
      if (!isSurveyed(target)) await target.call(() => store.list(root));
    },
    recordLimits: () => Promise.resolve(recordLimitsOf(config)),
    describe: (source) => target.call(() => describe(target, config, source)),
    begin: (source) => target.call(() => begin(target, config, source)),
    live: (source, scope) => target.call(() => live(target, config, source, scope)),
    staging: (handle) => fileStaging(target, config, handle as unknown as Load),
    publication: (decision) => filePublication(target, decisionSchema.parse(decision)),
    discard(runId) {
      const steady = target.steady();
      return steady.call(() => discardSite(steady, runId));
    },
    close: () => Promise.resolve(),
  };
}
