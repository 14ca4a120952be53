import {
  findByName,
  mapColumns,
  type Cell,
  type MappedColumn,
  type Measure,
  type PlannedColumn,
  type SourceDescription,
  type TargetColumn,
} from '@tidegate/engine/contract';
import { isScalar, TidegateError, typeName, type Column, type LogicalType } from '@tidegate/job';
import { upsertKey } from '../../shared/upsert-key.ts';
import type { ClickHouseSinkConfig } from '../connector.ts';
import { refuseGoneKey } from '../evolve/gone-key.ts';
import type { Server } from '../server/server.ts';
import { refuseEphemeral } from '../states/ephemeral.ts';
import { refuseLostSums } from '../states/grouping.ts';
import { describeState, planState, refuseEncoding, type StateLoad } from '../states/plan.ts';
import { parseStateType } from '../states/state-type.ts';
import { isScalarColumn, parseColumnType, type ColumnType } from '../values/column-type.ts';
import { convert, IS_NULL, measuredType, type Environment } from '../values/convert.ts';
import { cellQuery } from '../values/profile.ts';
import { columnReader, segmentReader, storedAsIs } from '../values/read.ts';
import { NoConversion } from '../values/value.ts';
import { checkedConstant } from './constants.ts';
import { isDay } from './new-table.ts';
import type { TableColumn, TableDefinition } from './table.ts';

/** A target column that the load fills: from `measure.from`, or else with `constant`. */
export interface LoadedColumn {
  /** As ClickHouse writes it. For a `state`, the plain type in which its values are staged. */
  type: string;
  sourceType: LogicalType;
  constant: string | null;
  ifNull?: string;
  measure: Measure;
  state?: StateLoad;
}

const STRING: LogicalType = { kind: 'string' };

/** A constant is measured as it is stored: a spelling of its own would only get in the way. */
function constantType(type: ColumnType): LogicalType {
  const measured = measuredType(STRING, type);
  return measured.kind === 'string' ? STRING : measured;
}

async function plainColumn(
  server: Server,
  environment: Environment,
  { target, from, ifNull }: MappedColumn,
  column: TableColumn,
): Promise<LoadedColumn> {
  const type = parseColumnType(column.type);
  const cellOf = async (option: string, value: string | null, measured: LogicalType): Promise<Cell> => {
    const constant = await checkedConstant(server, environment, `columns.${target}.${option}`, value, column);
    return server.value(cellQuery(columnReader(constant, type, measured), measured, environment.zone), { quiet: true });
  };
  if ('constant' in from) {
    const measure = {
      name: target,
      type: constantType(type),
      fill: await cellOf('value', from.constant, constantType(type)),
    };
    return { type: column.type, sourceType: STRING, constant: from.constant, measure };
  }
  const measured = measuredType(from.type, type);
  convert(segmentReader({ field: from.name, type: storedAsIs(from.type) }, from.type), type, environment);
  const fill = ifNull === undefined ? null : await cellOf('if_null', ifNull, measured);
  return {
    type: column.type,
    sourceType: from.type,
    constant: null,
    ifNull,
    measure: { name: target, type: measured, from: from.name, fill },
  };
}

async function loadedColumn(
  server: Server,
  environment: Environment,
  mapping: MappedColumn,
  column: TableColumn,
): Promise<LoadedColumn> {
  const { target, from } = mapping;
  const stateType = parseStateType(column.type);
  try {
    if (!stateType) {
      refuseEncoding(mapping, column.type);
      return await plainColumn(server, environment, mapping, column);
    }
    const { state, stagedType, ifNull } = planState(mapping, stateType);
    return {
      ...(await plainColumn(server, environment, { ...mapping, ifNull }, { ...column, type: stagedType })),
      state,
    };
  } catch (error) {
    if (!(error instanceof NoConversion)) throw error;
    const source = 'name' in from ? `${from.name} (${typeName(from.type)})` : `a constant (${typeName(STRING)})`;
    throw new TidegateError(
      'unsupported',
      `${source} cannot be loaded into ${target} ${column.type}: ${error.message}`,
      {
        hint: `Convert it in the source's query, change the column's type, or leave it out with columns: {${target}: {omit: true}}.`,
      },
    );
  }
}

/** These are checked like the rest, but every time column has them, and they would hide the real risks. */
const FAR_FETCHED = /has more than [6-9] fractional digits|is outside 0000-01-01 to 9999-12-31/;

/** A partition column's values are known, which rules out most of what its type alone would allow. */
function risksOf(reasons: string[], target: ColumnType, values: Column['partitionValues']): string[] {
  if (!values?.length || values.includes(null)) return reasons;
  if (target.kind === 'date' && values.every((value) => isDay(String(value)))) return [];
  return reasons.filter((reason) => reason !== IS_NULL);
}

function conversionOf(
  { type, sourceType, ifNull, measure }: LoadedColumn,
  environment: Environment,
  values: Column['partitionValues'],
): Pick<PlannedColumn, 'conversion' | 'risks'> {
  if (measure.from === undefined) return { conversion: '' };
  const target = parseColumnType(type);
  const reader = segmentReader({ field: measure.from, type: storedAsIs(sourceType) }, sourceType);
  const reasons = [...new Set(convert(reader, target, environment, ifNull).misfits.map(({ reason }) => reason))];
  const isInteger = sourceType.kind === 'integer';
  const meetsZone =
    target.kind === 'datetime'
      ? !isInteger && sourceType.kind !== 'instant'
      : target.kind === 'date' && sourceType.kind === 'instant';
  const conversion = [
    meetsZone && `wall clock in ${environment.zone}`,
    isInteger && target.kind === 'datetime' && 'read as Unix seconds',
    isInteger && target.kind === 'date' && 'read as yyyyMMdd',
    !isScalar(sourceType) && `NULL becomes ${sourceType.kind === 'struct' ? 'a tuple of NULLs' : 'empty'}`,
    ifNull !== undefined && `NULL becomes "${ifNull}"`,
    reasons.includes(IS_NULL) && 'no NULL',
    reasons.some((reason) => reason !== IS_NULL) && 'values checked',
  ]
    .filter(Boolean)
    .join('; ');
  return { conversion, risks: risksOf(reasons, target, values).filter((risk) => !FAR_FETCHED.test(risk)) };
}

function filledBy({ type, defaultKind }: TableColumn): TargetColumn['filledBy'] {
  if (defaultKind === 'MATERIALIZED' || defaultKind === 'ALIAS') return 'computed';
  return defaultKind === 'DEFAULT' || /^(LowCardinality\()?Nullable\(/.test(type) ? 'default' : 'load';
}

/** What `null_as_zero` and `null_as_epoch` store. No id or enum member means "nothing", so there NULL stays an error. */
export function zeroOf(column: TableColumn, { null_as_zero, null_as_epoch }: ClickHouseSinkConfig): string | undefined {
  const type = parseColumnType(column.type);
  if (!isScalarColumn(type) || type.nullable) return undefined;
  if (null_as_epoch && type.kind === 'date') return '1970-01-01';
  if (null_as_epoch && type.kind === 'datetime') return '1970-01-01 00:00:00Z';
  if (!null_as_zero) return undefined;
  if (type.kind === 'string' || type.kind === 'fixed') return '';
  return ['boolean', 'integer', 'float', 'decimal'].includes(type.kind) ? '0' : undefined;
}

export async function planColumns(
  server: Server,
  environment: Environment,
  { columns: source, key: sourceKey }: SourceDescription,
  definition: TableDefinition,
  config: ClickHouseSinkConfig,
  tableLabel: string,
): Promise<{ loaded: LoadedColumn[]; shown: PlannedColumn[]; key?: string[] }> {
  const { columns: rules, null_as_zero, allow_unfilled } = config;
  refuseEphemeral(source, definition, rules, tableLabel);
  refuseGoneKey(source, definition, rules, tableLabel);
  const columns = definition.columns.filter(({ defaultKind }) => defaultKind !== 'EPHEMERAL');
  const mapped = mapColumns(
    source,
    columns.map((column) => ({
      name: column.name,
      filledBy: allow_unfilled && filledBy(column) === 'load' ? 'default' : filledBy(column),
    })),
    rules,
    tableLabel,
  );
  const key = upsertKey(config, sourceKey, mapped, tableLabel);
  const loaded: LoadedColumn[] = [];
  const shown: PlannedColumn[] = [];
  for (const column of columns) {
    const target = { target: column.name, targetType: column.type };
    const mapping = mapped.find((candidate) => candidate.target === column.name);
    if (mapping) {
      // A NULL key that became zero would replace another row.
      const takesZero = 'name' in mapping.from && !key?.includes(column.name);
      const ifNull = mapping.ifNull ?? (takesZero ? zeroOf(column, config) : undefined);
      const plan = await loadedColumn(server, environment, { ...mapping, ifNull }, column);
      const { from, type } = plan.measure;
      if (null_as_zero && !plan.state && (type.kind === 'array' || type.kind === 'map'))
        plan.measure.countsNulls = true;
      const staged = conversionOf(
        plan,
        environment,
        'constant' in mapping.from ? undefined : mapping.from.partitionValues,
      );
      loaded.push(plan);
      shown.push({
        ...target,
        source: from ?? JSON.stringify(plan.constant),
        sourceType: from === undefined ? 'constant' : typeName(plan.sourceType),
        ...(plan.state ? describeState(plan.state, staged) : staged),
      });
    } else {
      const unused =
        filledBy(column) === 'computed' && findByName(source, column.name) ? "; the source's values are not used" : '';
      shown.push({
        ...target,
        source: '',
        sourceType: '',
        conversion: `filled by ClickHouse (${column.defaultKind || 'default of the type'})${unused}`,
      });
    }
  }
  refuseLostSums(loaded, definition);
  return { loaded, shown, key };
}
