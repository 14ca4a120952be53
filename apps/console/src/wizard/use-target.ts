import { mayUse } from '@tidegate/access';
import type { Schemas, Table } from '@tidegate/client';
import { useState } from 'react';
import { useGet } from '../api/hooks.ts';
import { useSession } from '../shell/session.ts';
import type { Loadable } from '../ui/states.tsx';
import { dialectOf, isKeyed } from './model/dialect.ts';
import type { TaskFile, TaskView } from './model/document.ts';
import { isFiles } from './model/files.ts';
import { isKudu } from './model/kudu.ts';
import { sameName, targetParts, type TableRef } from './model/names.ts';
import { chooseTarget, suggestedDatabase, suggestedFolder, suggestedPlace, type Home } from './model/target.ts';
import { useDatabases, useTable } from './use-catalog.ts';
import type { End, Surroundings } from './use-surroundings.ts';

type Writers = Schemas['TableWriters'];

function useWriters(end: End | undefined, database: string): Loadable<Writers[]> {
  const { member } = useSession();
  const datasource = end?.name ?? '';
  const enabled = end !== undefined && database !== '' && mayUse(member, datasource, 'write', database);
  const { data, error, refetch } = useGet(
    'datasources/{datasource}/writers',
    { path: { datasource }, query: { database } },
    { enabled },
  );
  return { data: enabled ? data?.items : [], error, refetch };
}

/** Picks the database or top folder of a target, among those that are `open`. */
function useDatabaseChoice({
  written,
}: Surroundings): (end: End, open: string[], source?: string) => string | undefined {
  const { member } = useSession();
  return (end, open, source) => {
    const used = written.filter(({ datasource }) => datasource === end.name).map(({ database }) => database);
    // A database of Kudu is only a prefix. The source's own could name the very table that Impala reads.
    const prefixed = `ods_${source}`;
    if (
      isKudu(end) &&
      used.length === 0 &&
      source &&
      /^\w+$/.test(source) &&
      mayUse(member, end.name, 'write', prefixed)
    )
      return prefixed;
    return isFiles(end)
      ? suggestedFolder(open, used, (folder) => mayUse(member, end.name, 'write', folder))
      : suggestedDatabase(open, used, source);
  };
}

/** `home` is undefined until `isKnown`, and for a reader who may write nowhere. */
export function useHome(
  surroundings: Surroundings,
  sourceEnd: End | undefined,
  source: TableRef | undefined,
): { home: Home | undefined; isKnown: boolean } {
  const [{ sinks, written }, choose] = [surroundings, useDatabaseChoice(surroundings)];
  const end = suggestedPlace(
    sinks,
    written.map(({ datasource }) => datasource),
    sourceEnd,
  );
  const databases = useDatabases(end?.name, 'write');
  const database = (end && choose(end, databases.data ?? [], source?.database)) ?? '';
  const writers = useWriters(end, database);
  const isKnown = !end || [databases, writers].every(({ data, error }) => data !== undefined || error !== null);
  const taken = writers.data?.map(({ table }) => table) ?? [];
  if (source && source.datasource === end?.name && source.database === database) taken.push(source.table);
  return { home: isKnown ? end && { ...end, database, taken } : undefined, isKnown };
}

/** Another datasource has other databases. Given it, the result picks one for the target once they are known. */
export function useFittingDatabase(
  surroundings: Surroundings,
  edit: (change: (file: TaskFile) => void) => void,
): (end: End | undefined) => void {
  const [movedTo, setMovedTo] = useState<End>();
  const [open, choose] = [useDatabases(movedTo?.name, 'write').data, useDatabaseChoice(surroundings)];
  if (movedTo && open) {
    setMovedTo(undefined);
    edit((file) => {
      const { database, table } = targetParts(file.shown?.sink);
      // A folder that is named like the old database may well be the one that is read.
      if (table && (isFiles(movedTo) || !open.includes(database)))
        chooseTarget(file, movedTo, choose(movedTo, open, isKudu(movedTo) ? database : undefined) ?? database, table);
    });
  }
  return setMovedTo;
}

export interface Target {
  database: string;
  table: string;
  /** Null if there is no such table, and undefined while that is not known. */
  existing: Table | null | undefined;
  /** The other tasks that write it, if there are any. */
  rivals: Writers | undefined;
  isLookingUp: boolean;
}

/** `own` is the name under which the task is saved. */
export function useTarget(sinkEnd: End | undefined, view: TaskView | undefined, own: string | undefined): Target {
  const end = isKeyed(sinkEnd) ? undefined : sinkEnd;
  const written = targetParts(view?.sink);
  const usual = end?.connection['schema'] ?? end?.connection['database'];
  const [database, table] = [written.database || (typeof usual === 'string' ? usual : 'default'), written.table];
  const { folded } = dialectOf(end);
  const existing = useTable(end && { datasource: end.name, database: folded(database), table: folded(table) }, 'write');
  const writers = useWriters(end, folded(database));
  const found = writers.data?.find((other) => sameName(other.table, table));
  const tasks = found?.tasks.filter((name) => name !== own) ?? [];
  return {
    database,
    table,
    existing: isFiles(end) && (table === '' || `${database}${table}`.includes('$')) ? undefined : existing.data,
    rivals: found && tasks.length + found.hidden > 0 ? { ...found, tasks } : undefined,
    isLookingUp: end !== undefined && [existing, writers].some(({ data, error }) => data === undefined && !error),
  };
}
