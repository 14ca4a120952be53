import type { Address } from '../../shared/addresses.ts';

type Empty = Record<string, never>;

export interface Status {
  code: number;
  message?: string;
}

export interface RequestId {
  client: string;
  number: number;
  firstOpen: number;
  attempt: number;
}

export interface WireColumn {
  id?: number;
  name: string;
  type: number;
  isKey?: boolean;
  isNullable?: boolean;
  readDefault?: Buffer;
  writeDefault?: Buffer;
  attributes?: { precision?: number; scale?: number; length?: number };
  comment?: string;
  isImmutable?: boolean;
  isAutoIncrementing?: boolean;
}

export interface RowOperations {
  rows: Buffer;
  indirect?: Buffer;
}

export interface ColumnId {
  id?: number;
  name?: string;
}

export interface HashSchema {
  columns: ColumnId[];
  buckets: number;
  seed?: number;
}

export interface PartitionSchema {
  hash: HashSchema[];
  range?: { columns: ColumnId[] };
  hashedRanges: { bounds: RowOperations; hash: HashSchema[] }[];
}

export interface TableSchema {
  schema: { columns: WireColumn[] };
  id: string;
  name: string;
  replicas: number;
  partitioning: PartitionSchema;
  token?: Buffer;
  comment?: string;
}

export interface Location {
  id: string;
  replicas: { server: { addresses: Address[] }; role: number }[];
  partition: { buckets: number[]; start?: Buffer; end?: Buffer };
}

export interface WirePredicate {
  column: string;
  range?: { from?: Buffer; to?: Buffer };
  isNotNull?: Empty;
  oneOf?: { values: Buffer[] };
  isNull?: Empty;
}

export interface NewScan {
  tablet: string;
  limit?: number;
  columns: WireColumn[];
  readMode: number;
  snapshot?: bigint;
  seen?: bigint;
  cachesBlocks: boolean;
  order?: number;
  from?: Buffer;
  after?: Buffer;
  predicates: WirePredicate[];
  token?: Buffer;
}

export type TableId = { id: string } | { name: string };

/** The shapes of the messages that protocol.ts declares. */
export interface Messages {
  Empty: Empty;
  Answer: { error?: { code: number; status: Status } };
  RequestHeader: {
    callId: number;
    method?: { service: string; name: string };
    timeoutMs?: number;
    features?: number[];
    requestId?: RequestId;
  };
  ResponseHeader: { callId: number; isError?: boolean; sidecarOffsets: number[] };
  RpcFault: { message: string; code?: number };
  Negotiation: {
    step: number;
    features?: number[];
    token?: Buffer;
    mechanisms: { name: string }[];
    authentications?: { sasl: Empty }[];
  };
  ConnectionContext: { user: { name: string } };
  TableRequest: { table: TableId };
  MasterRole: { role?: number; masters: Address[] };
  TabletServers: { servers: { registration?: { addresses: Address[]; version?: string } }[] };
  TableList: { tables: { name: string }[] };
  NewTable: {
    name: string;
    schema: { columns: WireColumn[] };
    replicas?: number;
    bounds?: RowOperations;
    partitioning: PartitionSchema;
    comment?: string;
  };
  Alteration: { table: TableId; steps: { type: number; add: { column: WireColumn } }[]; newName?: string };
  Progress: { isDone?: boolean };
  TableSchema: TableSchema;
  TableStatistics: { bytes?: bigint; rows?: bigint };
  LocationsRequest: { table: TableId; from?: Buffer; limit: number };
  Locations: { tablets: Location[] };
  Write: {
    tablet: string;
    schema: { columns: WireColumn[] };
    operations: RowOperations;
    seen?: bigint;
    token?: Buffer;
  };
  Written: { faults: { row: number; status: Status }[]; time?: bigint };
  Scan: { scanner?: Buffer; start?: NewScan; sequence?: number; pageBytes: number; closes?: boolean };
  Scanned: {
    scanner?: Buffer;
    hasMore?: boolean;
    block?: { count?: number; rowsSidecar?: number; indirectSidecar?: number };
    snapshot?: bigint;
    lastKey?: Buffer;
    time?: bigint;
  };
  KeepAlive: { scanner: Buffer };
}
