import { timezoneSchema } from '@tidegate/job';
import { kerberosAccount } from '../plugins/kerberos.ts';
import type { ConvertOptions, NativeJob, Site } from '../types.ts';
import type { Options } from './options.ts';
import {
  namesOf,
  noEffect,
  noted,
  read,
  refused,
  same,
  TUNING,
  type Honoured,
  type Rule,
  type Rules,
} from './rules.ts';

/** What the `spark` or `env` section means for the job. */
export interface Settings {
  timezone: string;
  /** The file names its SQL's zone, so a Hive server must use it too. */
  statesZone: boolean;
  title: string | undefined;
  queue: string | undefined;
  retry: NativeJob['retry'];
  /** Read only by the plugins that it affects. */
  parallelism(): string | undefined;
  isStreaming(): boolean;
  batchSeconds(): string | undefined;
  metastoreUri: string | undefined;
  /** Of the file's own `fs.defaultFS`. */
  hdfsAuthority: string | undefined;
  site: Site;
  /** As a file connection takes them. */
  s3: Record<string, unknown>;
  overwritesWrittenPartitions: boolean;
}

const S3 = 'spark.hadoop.fs.s3a';
const [BATCH_SECONDS, BATCH_MILLISECONDS] = ['spark.streaming.batchDuration', 'checkpoint.interval'];
const JAVA_OPTIONS = ['spark.driver.extraJavaOptions', 'spark.executor.extraJavaOptions'];
const prefixed = (prefix: string, names: string): string => names.replaceAll(/\S+/g, `${prefix}$&`);

const S3_OPTIONS = 'endpoint endpoint.region access.key secret.key path.style.access connection.ssl.enabled';

const SQL_TUNING = `catalogImplementation warehouse.dir shuffle.* adaptive.* autoBroadcastJoinThreshold broadcastTimeout
  crossJoin.enabled cbo.* codegen.* debug.* files.max* files.open* inMemory* streaming.*
  hive.caseSensitiveInferenceMode hive.metastore* hive.convertMetastore* hive.manageFilesourcePartitions hive.verifyPartitionPath
  orc.impl orc.filterPushdown orc.enableVectorizedReader orc.compression.codec
  parquet.filterPushdown parquet.enableVectorizedReader parquet.writeLegacyFormat parquet.compression.codec`;
const HIVE_TUNING = 'hive.exec.dynamic.* hive.exec.max.*';
const HADOOP_TUNING = `${HIVE_TUNING} mapreduce.fileoutputcommitter.* mapreduce.input.fileinputformat.split.* yarn.*
  fs.s3a.impl fs.s3a.connection.* fs.s3a.fast.*`;

const setting = (how: string): Honoured => read('session', { how });
const each = (names: string[], rule: Rule): Rules => Object.fromEntries(names.map((name) => [name, rule]));

export const SETTINGS: Rules = {
  'job.name spark.app.name': setting('A title for people. Copied files share it, so the file names the job.'),
  'spark.sql.session.timeZone': read('timezone'),
  ...each(JAVA_OPTIONS, setting('Its `-Duser.timezone` is the zone, unless the session has one.')),
  'spark.yarn.queue': setting('The `queue` of Hive steps.'),
  'job.retry.times': read('retry'),
  'job.retry.interval.seconds': read('retry'),
  'parallelism execution.parallelism': setting('Multiplies the rows of `FakeSource`.'),
  'spark.sql.sources.partitionOverwriteMode': read('only_written_partitions', { values: same('static dynamic') }),
  'spark.hadoop.hive.metastore.uris hive.metastore.uris': setting('Picks the Hive server.'),
  'spark.hadoop.fs.defaultFS': setting('The HDFS of a path that names none.'),
  'spark.hadoop.dfs.*': setting('Helps to find the NameNodes.'),
  ...each(namesOf(prefixed(`${S3}.`, S3_OPTIONS)), read('connection')),
  'job.mode': read('session', {
    values: same('batch streaming'),
    how: "Whether 2.3's Kafka and Socket sources ever end.",
  }),
  'spark.streaming.batchDuration spark.stream.batchDuration': read('stream', { how: "A stream's `every`." }),
  'checkpoint.interval execution.checkpoint.interval': read('stream', { how: 'The same, in milliseconds.' }),
  'read_limit.*': noted('Sources are read at full speed.'),
  'jars pipeline.jars spark.jars* spark.files': noted('No Java code is loaded, so a function from a jar is refused.'),
  'shade.*': refused('Write the plain values, or pass them as variables.'),
  'spark.kerberos.principal spark.yarn.principal': setting('The [Kerberos](kerberos.md) account of Hive and HDFS.'),
  'spark.kerberos.keytab spark.yarn.keytab': setting('Its keytab.'),
  'spark.kerberos.*': TUNING,
  'spark.sql.ansi.enabled spark.sql.caseSensitive spark.sql.parser.* spark.sql.files.ignore*': refused(
    'It changes the result, and only its default is supported.',
    'false',
  ),
  'spark.sql.legacy.timeParserPolicy': noted('Text that only Spark 2 reads as a date fails the run.'),
  'checkpoint.* execution.* logging.* job.restore.* savemode.execute.location tag_filter.* pipeline.* state.* flink.*':
    TUNING,
  [prefixed('spark.sql.', SQL_TUNING)]: TUNING,
  [`${HIVE_TUNING} ${prefixed('spark.hadoop.', HADOOP_TUNING)}`]: TUNING,
  'spark.sql.* spark.hadoop.* hive.* *.TZ': refused('It may change the result. Remove it if it does not.'),
  'spark.*': noEffect('No Spark job is started.'),
};

/** Java also takes offsets, such as GMT+8. */
export function zoneOf(options: Options, name: string, written: string): string {
  const [, sign, hours] = /^(?:GMT|UTC)?([+-])(\d\d?)(?::?00)?$/.exec(written) ?? [];
  const zone =
    hours === undefined ? written : Number(hours) === 0 ? 'UTC' : `Etc/GMT${sign === '+' ? '-' : '+'}${Number(hours)}`;
  if (timezoneSchema.safeParse(zone).success) return zone;
  return options.refuse(name, `"${written}" is not a time zone`, 'Write a name such as Asia/Shanghai.');
}

function statedZones(options: Options): string[] {
  const session = 'spark.sql.session.timeZone';
  return [session, ...JAVA_OPTIONS].flatMap((name) => {
    const text = options.text(name);
    const written = name === session ? text : /-Duser\.timezone=["']?([^\s"']+)/.exec(text ?? '')?.[1];
    return written === undefined ? [] : [zoneOf(options, name, options.fix(name, written))];
  });
}

export function s3Endpoint(endpoint: string | undefined, isSecure = true): string | undefined {
  return endpoint === undefined || endpoint.includes('://') ? endpoint : `http${isSecure ? 's' : ''}://${endpoint}`;
}

const wholeSeconds = (milliseconds: string | undefined): string | undefined =>
  milliseconds && String(Math.ceil(Number(milliseconds) / 1000));

export function settingsOf(options: Options, { timezone, queue }: ConvertOptions): Settings {
  const zones = statedZones(options);
  if (new Set(zones).size > 1)
    options.note('spark.sql.session.timeZone', `The file names several zones. The whole job runs in ${zones[0]}.`);
  const [times, seconds] = [options.text('job.retry.times'), options.text('job.retry.interval.seconds')];
  const title = options.value('job.name');
  const hadoop = options.matching('spark.hadoop.dfs.*');
  options.skip('parallelism', 'job.mode', BATCH_SECONDS, BATCH_MILLISECONDS);
  return {
    timezone: zones[0] ?? timezone,
    statesZone: zones.length > 0,
    title: title?.kind === 'text' ? title.text : undefined,
    queue: [options.text('spark.yarn.queue'), queue].findLast(Boolean),
    retry: times === undefined || times === '0' ? undefined : { times, delay: `${seconds ?? 3}s` },
    parallelism: () => options.fixed('parallelism'),
    isStreaming: () => options.text('job.mode') === 'streaming',
    batchSeconds: () => options.text(BATCH_SECONDS) ?? wholeSeconds(options.fixed(BATCH_MILLISECONDS)),
    metastoreUri: options.fixed('hive.metastore.uris'),
    hdfsAuthority: /^hdfs:\/\/([^/]+)/.exec(options.fixed('spark.hadoop.fs.defaultFS') ?? '')?.[1],
    site: {
      kerberos: kerberosAccount(options, 'spark.kerberos.principal', 'spark.kerberos.keytab'),
      properties: Object.fromEntries(
        hadoop.map(([key, value]) => [key.replace('spark.hadoop.', ''), options.fix(key, value)]),
      ),
    },
    s3: {
      endpoint: s3Endpoint(options.text(`${S3}.endpoint`), options.flag(`${S3}.connection.ssl.enabled`)),
      region: options.text(`${S3}.endpoint.region`),
      access_key: options.text(`${S3}.access.key`),
      password: options.text(`${S3}.secret.key`),
      path_style: options.flag(`${S3}.path.style.access`),
    },
    overwritesWrittenPartitions: options.text('spark.sql.sources.partitionOverwriteMode') === 'dynamic',
  };
}
