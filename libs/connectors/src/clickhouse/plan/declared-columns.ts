import { isIP, isIPv4 } from 'node:net';
import type { DeclaredColumn, ValueLimits } from '@tidegate/engine/contract';
import type { LogicalType } from '@tidegate/job';
import { defaultOf, faultIf, underRules } from '../../shared/declared-columns.ts';
import type { Placement } from '../cluster/placement.ts';
import type { ClickHouseSinkConfig } from '../connector.ts';
import type { Server } from '../server/server.ts';
import { text } from '../sql.ts';
import { type ColumnType, isScalarColumn, parseColumnType, type ScalarColumnType } from '../values/column-type.ts';
import { type DateLimits, dayRangeOf, secondRangeOf, UUID_FORM } from '../values/write.ts';
import { zeroOf } from './columns.ts';

type Setting = DateLimits & Pick<ClickHouseSinkConfig, 'keep_wall_clocks'>;
type Parts = Record<string, ValueLimits>;

const STRING = { kind: 'string' } as const;
const UUID = new RegExp(UUID_FORM);
const isoOf = (seconds: number): string => `${new Date(seconds * 1000).toISOString().slice(0, 19)}Z`;

function scalarOf(type: ScalarColumnType, setting: Setting): [LogicalType, ValueLimits] {
  switch (type.kind) {
    case 'fixed':
      return [STRING, { maxBytes: type.bytes, faultOf: faultIf((own) => own.endsWith('\0'), 'ends in a zero byte') }];
    case 'enum':
      return [STRING, { choices: type.members.map(({ name }) => name) }];
    case 'uuid':
      return [STRING, { faultOf: faultIf((own) => !UUID.test(own), 'is not a UUID') }];
    case 'ipv4':
      return [STRING, { faultOf: faultIf((own) => !isIPv4(own), 'is not an IPv4 address') }];
    case 'ipv6':
      return [STRING, { faultOf: faultIf((own) => !isIP(own) || own.includes('%'), 'is not an IP address') }];
    case 'date': {
      const [first, last] = dayRangeOf(type, setting);
      return [{ kind: 'date' }, { range: [isoOf(first * 86_400).slice(0, 10), isoOf(last * 86_400).slice(0, 10)] }];
    }
    case 'datetime': {
      const [first, last] = secondRangeOf(type, setting);
      const kind = setting.keep_wall_clocks ? 'timestamp' : 'instant';
      return [{ kind, precision: type.precision ?? 0 }, { range: [isoOf(first), isoOf(last)] }];
    }
    default: {
      const { nullable: _, ...plain } = type;
      return [plain, {}];
    }
  }
}

/** Notes the limits of each part in `parts`. Undefined for a type that cannot be loaded. */
function typeOf(type: ColumnType, path: string, parts: Parts, setting: Setting): LogicalType | undefined {
  const inner = (own: ColumnType, step: string): LogicalType | undefined => typeOf(own, path + step, parts, setting);
  if (isScalarColumn(type)) {
    const [logical, limits] = scalarOf(type, setting);
    parts[path] = { ...limits, isRequired: !type.nullable };
    return logical;
  }
  if (type.kind === 'array') {
    const element = inner(type.element, '[]');
    return element && { kind: 'array', element };
  }
  if (type.kind === 'map') {
    const [key, value] = [inner(type.key, '{key}'), inner(type.value, '{value}')];
    return key && value && { kind: 'map', key, value };
  }
  if (type.kind === 'other') return undefined;
  const fields = type.fields.flatMap(({ name: written, type: own }, at) => {
    const name = written ?? String(at + 1);
    const logical = inner(own, `.${name}`);
    return logical ? [{ name, type: logical }] : [];
  });
  // A NULL tuple is stored as a tuple of NULLs.
  parts[path] = { isRequired: fields.some(({ name }) => parts[`${path}.${name}`]?.isRequired) };
  return fields.length === type.fields.length ? { kind: 'struct', fields } : undefined;
}

export async function declaredColumnsOf(
  connected: Server,
  { local, shards, definition }: Placement,
  config: ClickHouseSinkConfig,
): Promise<DeclaredColumn[]> {
  const [replica] = shards[0]?.replicas ?? [];
  const query = `SELECT name, type, default_kind, default_expression FROM system.columns
    WHERE database = ${text(local.database)} AND table = ${text(local.name)} ORDER BY position`;
  let rows = await connected.rows(query, { quiet: true });
  // The connection's host need not be a node of the cluster.
  if (rows.length === 0 && !definition && replica) rows = await connected.node(replica).rows(query, { quiet: true });
  const setting = { ...(await connected.facts()), keep_wall_clocks: config.keep_wall_clocks };
  const columns = rows.flatMap((row): DeclaredColumn[] => {
    const [name = '', written = '', defaultKind = '', expression] = row.map(String);
    const parts: Parts = {};
    const type = typeOf(parseColumnType(written), '', parts, setting);
    if (!type || !['', 'DEFAULT'].includes(defaultKind)) return [];
    const takesZero = !config.key?.includes(name) && zeroOf({ name, type: written, defaultKind }, config) !== undefined;
    const isRequired = parts['']?.isRequired === true && !takesZero;
    const filling =
      defaultKind === '' ? { isSelfFilled: config.allow_unfilled && isRequired } : defaultOf(expression, type);
    return [{ name, type, ...parts[''], isRequired, ...filling, parts }];
  });
  return underRules(columns, config.columns);
}
