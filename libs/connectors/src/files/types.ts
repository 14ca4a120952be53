import type { RunContext } from '@tidegate/engine/contract';
import type { Field } from '@tidegate/job';
import type { SizedText } from './hive-type.ts';

export type ByteRange = { offset: number; length: number };

/** Where files live. Paths are absolute, with `/` between segments and nothing escaped. */
export interface FileStore {
  /** The store's address, with no secret in it. */
  readonly identity: string;
  /** Its paths can be opened on this machine, so nothing needs to be downloaded. */
  readonly isLocal?: boolean;
  /** Tries each of the store's addresses, where it has any. */
  probe?(): Promise<void>;
  /** A folder's entries, or the file itself. Undefined when the path does not exist. */
  list(path: string): Promise<FileEntry[] | undefined>;
  /** Whether a writer has the file open, where the store can tell. */
  isOpen?(path: string): Promise<boolean>;
  read(path: string, range?: ByteRange): Promise<NodeJS.ReadableStream>;
  /** Costs less than `read`, for a reader that is done with each piece before it asks for the next. */
  lend?: (path: string, range?: ByteRange) => Promise<AsyncIterable<Uint8Array>>;
  /** Creates a folder and its parents. `permission` is octal, such as `700`. */
  makeFolder(path: string, permission: string): Promise<void>;
  /** Removes a file or a folder with its contents. A missing path is fine. Works after cancellation. */
  remove(path: string): Promise<void>;
}

/** Who may use a file or a folder. */
export interface Access {
  /** In octal. */
  permission: string;
  group: string;
  /** Entries such as `user:ana:r-x` or `default:group::r--`. */
  acl: string[];
}

/** Every path must exist. A refusal is an `access_denied`. */
export interface AccessControl {
  accessOf(path: string): Promise<Access>;
  setAccess(path: string, access: Access): Promise<void>;
  /** This account may add entries to the folder. */
  requireWritable(folder: string): Promise<void>;
  /** It may take these entries out of the folder. */
  requireMovable(folder: string, names: readonly string[]): Promise<void>;
}

/** A local disk or HDFS. */
export interface WritableStore extends FileStore, AccessControl {
  /** In octal. Undefined when the path does not exist. */
  permissionOf(path: string): Promise<string | undefined>;
  /** Stores a local file, over any that is there, and proves that the stored bytes are the same. Creates parents. */
  upload(localPath: string, path: string, permission: string): Promise<void>;
  /** Moves a file or a folder at once. The parent of `to` must exist, and `to` must not. */
  rename(from: string, to: string): Promise<void>;
  /** Removes a folder that is empty. Anything else stays, and so does one that this account may not remove. */
  removeIfEmpty(folder: string): Promise<void>;
}

/** S3. It cannot rename and has no permissions; a folder exists while it holds a file. Each file appears whole. */
export interface ObjectStore extends FileStore {
  /** Stores a local file, over any that is there, and proves that the stored bytes are the same. */
  upload(localPath: string, path: string): Promise<void>;
  /** Copies one file inside the server, over any that is there. */
  copy(from: string, to: string): Promise<void>;
}

export type FileEntry = {
  path: string;
  isFolder: boolean;
  bytes: number;
  modifiedAt: number;
  /** Why a guard closes this entry of an open folder. Nothing else is known of it then. */
  refusal?: Error;
};

export type Compression = 'none' | 'gzip' | 'deflate' | 'zstd' | 'bzip2';

/** How a file's bytes become lines. */
export type LineOptions = {
  /** By default, what the file's extension says. */
  compression?: Compression;
  /** By default UTF-8. */
  encoding?: string;
  headerLines: number;
  footerLines: number;
};

/** Java's patterns, such as `dd/MM/yyyy`. */
export type TimePatterns = { dateFormat?: string; timestampFormat?: string };

/** Hive's delimited text, with the SerDe's properties resolved. */
export type TextFormat = LineOptions & {
  kind: 'text';
  /** Between fields, then items, then map keys and values, then deeper levels. */
  separators: string[];
  nullText: string;
  escape?: string;
  lastColumnTakesRest: boolean;
};

export type CsvFormat = LineOptions &
  TimePatterns & {
    kind: 'csv';
    header: boolean;
    /** Absent where the job leaves it at the comma. */
    delimiter?: string;
    /** Empty for none. */
    quote: string;
    escape?: string;
    comment?: string;
    nullText: string;
    /** These two are absent where the job does not say. */
    looseNulls?: boolean;
    trim?: boolean;
    /** The job states no `header_lines`, so it may have overlooked a row of units. */
    doubtsUnits: boolean;
    /** The same for `footer_lines` and a row of totals. */
    doubtsTotals: boolean;
    emptyRows: 'fail' | 'keep' | 'skip';
    /** The columns come from `schema`, so a header may name others too. */
    isDeclared: boolean;
    /** A sink has written it with these very options, so nothing in it hints at other ones. */
    isOwn?: boolean;
    /** The number of columns, once it is known. */
    width?: number;
  };

export type JsonFormat = LineOptions & TimePatterns & { kind: 'json'; isDeclared: boolean };
export type LinesFormat = LineOptions & { kind: 'lines' };

/** The formats of Hive's tables. */
export type FileFormat = { kind: 'parquet' } | { kind: 'orc' } | TextFormat;

export type SourceFormat = FileFormat | { kind: 'avro' } | CsvFormat | JsonFormat | LinesFormat;

/** A file to read, and the partition that it belongs to. */
export type DataFile = {
  path: string;
  bytes: number;
  modifiedAt: number;
  format: SourceFormat;
  /** Unescaped values by partition column. */
  partition: Record<string, string | null>;
};

export interface ReadOptions {
  context: RunContext;
  /** All the table's columns in order, without its partition columns. */
  dataColumns: Field[];
  /** Who gave the columns their types. Absent for files that a server has just written as its answer. */
  declaredBy?: 'job' | 'table';
  sizedTexts?: SizedText[];
  /** The zone of writers that store instants for wall clocks, where a file does not name it. */
  writerTimezone?: string;
}
