import { findByName, mapColumns, type MappedColumn, type Measure, type PlannedColumn } from '@tidegate/engine/contract';
import { cellOfText } from '@tidegate/engine/measuring';
import { type Column, isScalar, type LogicalType, TidegateError, typeName } from '@tidegate/job';
import { rulesByPosition } from '../../../hive/sink/plan/by-position.ts';
import { isTime, NoConversion, STRING, writtenType } from '../../../hive/sink/values/types.ts';
import type { SqlSinkConfig } from '../config.ts';
import { storedColumns, type Table, type TableColumn } from '../table.ts';
import { type Converter, refuseMisfits } from '../values/bulk-file.ts';
import { columnText } from '../values/column-text.ts';
import { isDocument, measuredTypeOf } from '../values/measured-type.ts';

/** A target column that the load fills: from `measure.from`, or else with `constant`. */
export interface LoadedColumn extends TableColumn {
  sourceType: LogicalType;
  constant: string | null;
  ifNull?: string;
  measure: Measure;
}

/** Nearly every column has these risks, and they would hide the real ones. */
const FAR_FETCHED = /is outside 0001-01-01|holds a NUL|longer than \d{8,} bytes/;

function loadedColumn({ from, ifNull }: MappedColumn, column: TableColumn, zone: string): LoadedColumn {
  const isConstant = 'constant' in from;
  const sourceType = isConstant ? STRING : from.type;
  const type = measuredTypeOf(sourceType, column, zone);
  const text = isConstant ? from.constant : (ifNull ?? null);
  const fill = isScalar(type) ? cellOfText(text, type, zone) : null;
  if (text !== null && fill === null) {
    const option = `columns.${column.name}.${isConstant ? 'value' : 'if_null'}`;
    throw new TidegateError('bad_job', `${option}: "${text}" is not a value of type ${typeName(type)}`, {
      hint: 'Correct it, or the parameter that it comes from. An array takes none.',
    });
  }
  const unchecked = isDocument(sourceType, column) ? 'they are stored as JSON' : undefined;
  const measure = { name: column.name, type, from: isConstant ? undefined : from.name, fill, unchecked };
  return { ...column, sourceType, constant: isConstant ? from.constant : null, ifNull, measure };
}

function shown({ dialect, context }: Converter, column: LoadedColumn): PlannedColumn {
  const { name, type, sourceType, constant, ifNull, measure, capacity } = column;
  const target = { target: name, targetType: type };
  if (measure.from === undefined)
    return { ...target, source: JSON.stringify(constant), sourceType: 'constant', conversion: '' };
  const stored = { field: name, type: writtenType(sourceType, sourceType, '', []) };
  const { probes } = columnText(column, stored, dialect.spelling, context.timezone);
  const reasons = probes.flatMap((probe) => (probe.kind === 'misfit' ? [probe.reason] : []));
  const risks = [...new Set(reasons)].filter((reason) => !FAR_FETCHED.test(reason));
  const kinds = [sourceType, capacity?.type ?? STRING].filter(isTime).map(({ kind }) => kind === 'instant');
  const conversion = [
    new Set(kinds).size === 2 && `wall clock in ${context.timezone}`,
    isDocument(sourceType, column) && 'written as JSON',
    ifNull !== undefined && `NULL becomes "${ifNull}"`,
    risks.length > 0 && 'values checked',
  ];
  const source = { source: measure.from, sourceType: typeName(sourceType) };
  return { ...target, ...source, conversion: conversion.filter(Boolean).join('; '), risks };
}

function unloaded({ name, type, filledBy, counter }: TableColumn): PlannedColumn {
  const conversion = filledBy === 'computed' ? 'generated' : counter ? 'numbered by the server' : 'left to its default';
  return { source: '', sourceType: '', target: name, targetType: type, conversion };
}

/** Constants are known now, so they need not wait for a row. */
async function refuseBadConstants(link: Converter, loaded: readonly LoadedColumn[]): Promise<void> {
  const given = loaded.filter(({ measure, ifNull }) => measure.from === undefined || ifNull !== undefined);
  if (given.length === 0) return;
  await refuseMisfits(link, given).catch((cause: unknown) => {
    if (!(cause instanceof TidegateError) || cause.code !== 'value_does_not_fit') throw cause;
    throw new TidegateError('bad_job', `columns: ${cause.message}`, {
      hint: 'Correct it, or the parameter that it comes from.',
    });
  });
}

export async function planColumns(
  link: Converter & { label: string; config: Pick<SqlSinkConfig, 'columns' | 'by_position'> },
  source: readonly Column[],
  table: Pick<Table, 'columns'>,
): Promise<{ loaded: LoadedColumn[]; shown: PlannedColumn[] }> {
  const { config, context, label } = link;
  const encoded = Object.keys(config.columns).find((name) => config.columns[name]?.encoding);
  if (encoded !== undefined) {
    throw new TidegateError('bad_job', `columns.${encoded}.encoding: ${label} has no aggregate states`, {
      hint: "Remove it. The form in which a state is read is the ClickHouse source's option `states`.",
    });
  }
  const rules = config.by_position
    ? rulesByPosition(source, storedColumns(table), config.columns, label)
    : config.columns;
  const mapped = mapColumns(source, table.columns, rules, label);
  const planned = table.columns.map((column) => {
    const mapping = mapped.find(({ target }) => target === column.name);
    if (!mapping) {
      if (column.filledBy === 'computed' && findByName(source, column.name))
        context.note(`${label} generates ${column.name} itself, so the source's values are not loaded.`);
      return { shown: unloaded(column) };
    }
    try {
      const loaded = loadedColumn(mapping, column, context.timezone);
      return { loaded, shown: shown(link, loaded) };
    } catch (error) {
      if (!(error instanceof NoConversion)) throw error;
      const what = 'name' in mapping.from ? `${mapping.from.name} (${typeName(mapping.from.type)})` : 'a constant';
      const message = `${what} cannot be loaded into ${column.name} ${column.type}: ${error.message}`;
      throw new TidegateError('unsupported', message, {
        hint: `Convert it in the source's query, change the column's type, or leave it out with columns: {${column.name}: {omit: true}}.`,
      });
    }
  });
  const loaded = planned.flatMap((column) => column.loaded ?? []);
  await refuseBadConstants(link, loaded);
  return { loaded, shown: planned.map((column) => column.shown) };
}
