/** `2.1` stands for 2.0 too, and `2.3` for 2.2 and later. */
export type Dialect = '1.x' | '2.1' | '2.3';

/** A URL or an object, as a step's `connection` takes it. */
export type Connection = string | Record<string, unknown>;

/** In the words of a connection. */
export interface KerberosAccount {
  kerberos_principal: string;
  keytab_file: string;
  krb5_file?: string;
}

/** The Hadoop settings that a 2.3 step brings itself. */
export interface Site {
  /** `hive.hadoop.conf-path`. */
  folder?: string | undefined;
  /** `hdfs_site_path` and `hive_site_path`. */
  files?: string[];
  /** `hive.hadoop.conf`. */
  properties?: Record<string, string>;
  /** `remote_user`. */
  user?: string | undefined;
  /** The step's own, or else that of the Spark job. */
  kerberos?: KerberosAccount | undefined;
}

/** Supplies what the original tools took from the cluster's own configuration. */
export interface Resolver {
  /** The Hive server in front of a metastore, or of the default one. Unanswered, the step gets no `connection`. */
  hive?(metastoreUri: string | undefined, site?: Site): Connection | undefined;
  /**
   * The `webhdfs` option (`user@h1:9870,h2:9870`) for `hdfs://AUTHORITY/`, or for the default HDFS. Unanswered, the
   * step keeps its hdfs:// path and lacks that option.
   */
  webhdfs?(authority: string | undefined, site?: Site): string | undefined;
  /** The connection that stands in for an address, such as `jdbc:mysql://db1:3306/shop`. Unanswered, the file's is used. */
  server?(type: StepConnection['type'], address: string): Record<string, unknown> | undefined;
}

export interface SourceFile {
  fileName: string;
  text: string;
}

export interface ConvertOptions {
  fileName: string;
  /** The job's zone unless the file names one, as the JVM's was. */
  timezone: string;
  /** Given with `-i`. They are written into the job as they are, so one may be a piece of SQL. */
  variables?: Readonly<Record<string, string>>;
  /** Left out, no variable comes from the environment. */
  environment?: (name: string) => string | undefined;
  /** Reads `name`, which the file `from` includes; undefined if it does not exist. Left out, `include` is refused. */
  include?: (name: string, from: string) => SourceFile | undefined;
  resolver?: Resolver;
  /** The YARN queue of Hive steps, given with `--queue`. It outranks the file's. */
  queue?: string;
  /** Lowers the limit on what substitutions may make of the file. */
  maxMegabytes?: number;
}

export interface NativeStep {
  type: string;
  name?: string;
  from?: string;
  connection?: Connection;
  [option: string]: unknown;
}

export interface NativeJob {
  timezone: string;
  /** The defaults of open variables. */
  params?: Record<string, string>;
  retry?: { times: number | string; delay?: string };
  stream?: { every: string };
  sources: NativeStep[];
  transforms?: NativeStep[];
  sinks: NativeStep[];
}

export type Section = 'sources' | 'transforms' | 'sinks';

/** Where a file step's path leads. `path` is absolute, in the job's spelling of parameters. */
export interface FilePlace {
  system: 'local' | 'hdfs' | 's3';
  /** The NameNode, nameservice or bucket, where the file names one. */
  authority?: string;
  path: string;
}

/** A step that reaches another system: `job[section][index]`. */
export interface StepConnection {
  section: Section;
  index: number;
  /** The type of datasource that can stand for it. */
  type:
    | 'hive'
    | 'clickhouse'
    | 'mysql'
    | 'postgres'
    | 'oracle'
    | 'impala'
    | 'kafka'
    | 'kudu'
    | 'socket'
    | 'redis'
    | 'file';
  /** As that datasource takes it, password included. Absent if neither the file nor the resolver tells. */
  connection?: Connection;
  metastoreUri?: string;
  /** With a datasource, the step's `path` becomes this one below the datasource's root, and `webhdfs` goes. */
  place?: FilePlace;
}

export interface Variable {
  name: string;
  /** `open`: it has no value yet, and is the parameter `${name}` of the job. */
  from: 'given' | 'environment' | 'open';
}

/** Something that the job does otherwise than the original tool would. */
export interface Note {
  line: number;
  message: string;
}

export interface Conversion {
  dialect: Dialect;
  /** The file's `spark.app.name` or `job.name`. Copied files share it, so it does not name the job. */
  title?: string;
  job: NativeJob;
  /** `job`, as `jobYaml` writes it. It holds the file's passwords. */
  yaml: string;
  variables: Variable[];
  /** The values that steps use. Those that only pick a server or an account are left out: one may be a password. */
  parameters: Record<string, string>;
  notes: Note[];
  connections: StepConnection[];
}
