import protobuf from 'protobufjs';
import type { Messages } from './messages.ts';

/** The fields of Kudu's messages that this client uses. Enums are plain numbers, and tokens are passed on unread. */
const DECLARATIONS = `syntax = "proto2";
message Empty {}
message Status { int32 code = 1; string message = 2; }
message Fault { int32 code = 1; Status status = 2; }
message Answer { Fault error = 1; }
message HostPort { string host = 1; uint32 port = 2; }

message Method { string service = 1; string name = 2; }
message RequestId { string client = 1; int64 number = 2; int64 firstOpen = 3; int64 attempt = 4; }
message RequestHeader {
  int32 callId = 3; Method method = 6; uint32 timeoutMs = 10; repeated uint32 features = 11; RequestId requestId = 15;
}
message ResponseHeader { int32 callId = 1; bool isError = 2; repeated uint32 sidecarOffsets = 3; }
message RpcFault { string message = 1; int32 code = 2; }
message Mechanism { string name = 2; }
message Authentication { Empty sasl = 1; }
message Negotiation {
  repeated int32 features = 1; int32 step = 2; bytes token = 3; repeated Mechanism mechanisms = 4;
  repeated Authentication authentications = 7;
}
message User { string name = 2; }
message ConnectionContext { User user = 2; }

message TypeAttributes { int32 precision = 1; int32 scale = 2; int32 length = 3; }
message Column {
  uint32 id = 1; string name = 2; int32 type = 3; bool isKey = 4; bool isNullable = 5; bytes readDefault = 6;
  bytes writeDefault = 7; TypeAttributes attributes = 11; string comment = 12; bool isImmutable = 13;
  bool isAutoIncrementing = 14;
}
message Schema { repeated Column columns = 1; }
message RowOperations { bytes rows = 2; bytes indirect = 3; }
message ColumnId { int32 id = 1; string name = 2; }
message HashSchema { repeated ColumnId columns = 1; int32 buckets = 2; uint32 seed = 3; }
message RangeSchema { repeated ColumnId columns = 1; }
message HashedRange { RowOperations bounds = 1; repeated HashSchema hash = 2; }
message PartitionSchema { repeated HashSchema hash = 1; RangeSchema range = 2; repeated HashedRange hashedRanges = 5; }

message TableId { string id = 1; string name = 2; }
message TableRequest { TableId table = 1; }
message MasterRole { int32 role = 2; repeated HostPort masters = 5; }
message Registration { repeated HostPort addresses = 1; string version = 3; }
message TabletServer { Registration registration = 2; }
message TabletServers { repeated TabletServer servers = 2; }
message TableList { repeated TableId tables = 2; }
message NewTable {
  string name = 1; Schema schema = 2; int32 replicas = 4; RowOperations bounds = 6; PartitionSchema partitioning = 7;
  string comment = 13;
}
message NewColumn { Column column = 1; }
message AlterStep { int32 type = 1; NewColumn add = 2; }
message Alteration { TableId table = 1; repeated AlterStep steps = 2; string newName = 3; }
message Progress { bool isDone = 3; }
message TableSchema {
  Schema schema = 2; int32 replicas = 3; string id = 4; PartitionSchema partitioning = 5; string name = 7; bytes token = 8; string comment = 11;
}
message TableStatistics { int64 bytes = 2; int64 rows = 3; }
message LocationsRequest { TableId table = 1; bytes from = 3; uint32 limit = 5; }
message Partition { repeated int32 buckets = 1; bytes start = 2; bytes end = 3; }
message ServerInfo { repeated HostPort addresses = 2; }
message Replica { ServerInfo server = 1; int32 role = 2; }
message Location { string id = 1; repeated Replica replicas = 4; Partition partition = 6; }
message Locations { repeated Location tablets = 2; }

message Write { string tablet = 1; Schema schema = 2; RowOperations operations = 3; fixed64 seen = 5; bytes token = 6; }
message RowFault { int32 row = 1; Status status = 2; }
message Written { repeated RowFault faults = 2; fixed64 time = 3; }
message Range { bytes from = 1; bytes to = 2; }
message ValueList { repeated bytes values = 1; }
message Predicate { string column = 1; Range range = 2; Empty isNotNull = 4; ValueList oneOf = 5; Empty isNull = 6; }
message NewScan {
  string tablet = 1; uint64 limit = 2; repeated Column columns = 4; int32 readMode = 5; fixed64 snapshot = 6;
  fixed64 seen = 7; bytes from = 8; bool cachesBlocks = 10; int32 order = 11; bytes after = 12;
  repeated Predicate predicates = 13; bytes token = 15;
}
message Scan { bytes scanner = 1; NewScan start = 2; uint32 sequence = 3; uint32 pageBytes = 4; bool closes = 5; }
message RowBlock { int32 count = 1; int32 rowsSidecar = 2; int32 indirectSidecar = 3; }
message Scanned {
  bytes scanner = 2; bool hasMore = 3; RowBlock block = 4; fixed64 snapshot = 6; bytes lastKey = 7; fixed64 time = 9;
}
message KeepAlive { bytes scanner = 1; }
`.replaceAll(/(?<=[{;]\s+)(?!repeated )(?=\w+ \w+ = \d)/g, 'optional ');

const { root } = protobuf.parse(DECLARATIONS, { keepCase: true });

export function encode<Name extends keyof Messages>(name: Name, message: Messages[Name]): Uint8Array {
  const type = root.lookupType(name);
  return type.encodeDelimited(type.fromObject(message)).finish();
}

export function decode<Name extends keyof Messages>(name: Name, bytes: Uint8Array): Messages[Name] {
  const type = root.lookupType(name);
  return type.toObject(type.decode(bytes), { longs: BigInt, arrays: true }) as Messages[Name];
}

/** A frame's header and its body, each of which follows its length. */
export function partsOf(frame: Buffer): [header: Buffer, body: Buffer] {
  const reader = protobuf.Reader.create(frame);
  return [reader.bytes() as Buffer, reader.bytes() as Buffer];
}

const MASTER = 'kudu.master.MasterService';
const TABLET_SERVER = 'kudu.tserver.TabletServerService';

/** Each method's service, request and response. */
export const METHODS = {
  ConnectToMaster: [MASTER, 'Empty', 'MasterRole'],
  ListTabletServers: [MASTER, 'Empty', 'TabletServers'],
  ListTables: [MASTER, 'Empty', 'TableList'],
  CreateTable: [MASTER, 'NewTable', 'Empty'],
  IsCreateTableDone: [MASTER, 'TableRequest', 'Progress'],
  AlterTable: [MASTER, 'Alteration', 'Empty'],
  IsAlterTableDone: [MASTER, 'TableRequest', 'Progress'],
  DeleteTable: [MASTER, 'TableRequest', 'Empty'],
  GetTableSchema: [MASTER, 'TableRequest', 'TableSchema'],
  GetTableStatistics: [MASTER, 'TableRequest', 'TableStatistics'],
  GetTableLocations: [MASTER, 'LocationsRequest', 'Locations'],
  Write: [TABLET_SERVER, 'Write', 'Written'],
  Scan: [TABLET_SERVER, 'Scan', 'Scanned'],
  ScannerKeepAlive: [TABLET_SERVER, 'KeepAlive', 'Empty'],
} as const;

export type Method = keyof typeof METHODS;
export type RequestOf<Name extends Method> = Messages[(typeof METHODS)[Name][1]];
export type ResponseOf<Name extends Method> = Messages[(typeof METHODS)[Name][2]];

export const isMasterMethod = (method: Method): boolean => METHODS[method][0] === MASTER;

/** The role of a master or a replica. */
export const LEADER = 1;
