import type { NativeJob, NativeStep, StepConnection } from '@tidegate/seatunnel';
import type { Caller } from '../auth/caller.ts';
import type { Work } from '../database/database.ts';
import type { Datasource } from '../database/generated/client.ts';
import type { DatasourcesService } from '../datasources/datasources.service.ts';
import { ApiError, badRequest, forbidden, found } from '../http/errors.ts';
import type { Perimeter } from '../secrets/perimeter.ts';
import { fileNeed, pathBelow } from './file-need.ts';
import { importedConnection, type Need } from './needs.ts';
import { databaseOf, serverNeed } from './server-need.ts';
import { leansOnDatabase, withFullTableName } from './default-database.ts';
import type { ConnectionReport } from './imports.schemas.ts';

/** The code of what a choice of datasource or a variable's value would mend. */
export const INCOMPLETE = 'incomplete';

export function freeName(names: string[], isTaken: (name: string) => boolean): string {
  let name = names.find((candidate) => !isTaken(candidate));
  for (let number = 2; name === undefined; number++)
    if (!isTaken(`${names.at(-1)}-${number}`)) name = `${names.at(-1)}-${number}`;
  return name;
}

interface Surroundings {
  caller: Caller;
  datasources: DatasourcesService;
  perimeter: Perimeter;
  /** Those from before the request. */
  stored: Datasource[];
  chosen?: Record<string, string>;
}

/** Puts datasources in place of the connections of converted jobs. It never changes a stored one. */
export class Binder {
  private readonly around: Surroundings;
  private readonly chosen: Map<string, string>;
  private readonly seen = new Map<string, ConnectionReport>();
  /** By name: the key that a new datasource is for. */
  private readonly added = new Map<string, string>();

  constructor(around: Surroundings) {
    this.around = around;
    this.chosen = new Map(Object.entries(around.chosen ?? {}));
  }

  report(): ConnectionReport[] {
    return [...this.seen.values()];
  }

  /** Notes every connection for the report at once. What it returns stores the new ones, and gives the job. */
  plan(job: NativeJob, connections: StepConnection[]): (work: Work) => Promise<NativeJob> {
    const planned = connections.map((link) => {
      const written = found(job[link.section]?.[link.index], `step ${link.section}[${link.index}]`);
      const database = databaseOf(link.type, link.connection && importedConnection(link.type, link.connection));
      const step = link.place ? written : withFullTableName(written, database);
      const needed = leansOnDatabase(step) ? database : undefined;
      const need = link.place
        ? fileNeed(link, link.place, this.around.perimeter)
        : serverNeed(link, link.type === 'hive' ? undefined : needed);
      return { link, step, need, database: needed, name: this.choose(need) };
    });
    for (const key of new Set(planned.map(({ need }) => need.key))) found(this.seen.get(key), key).files++;
    return async (work) => {
      const bound = structuredClone(job);
      for (const { link, step, need, database, name } of planned) {
        if (name === null) throw this.unbound(need);
        const datasource = await this.datasourceFor(work, need, name);
        bound[link.section]?.splice(link.index, 1, stepOn(datasource, step, link, database));
      }
      return bound;
    };
  }

  private choose(need: Need): string | null {
    const { caller, stored } = this.around;
    const { key, type, connection } = need;
    const isVisible = (row: Datasource): boolean => caller.access.can('read Datasource', row);
    const isStored = (name: string): boolean => stored.some((row) => row.name === name);
    const ofKind = stored.filter((row) => need.isOfKind(row));
    const before = this.seen.get(key);
    const mayAdd = connection !== undefined && caller.access.can('change Datasource');
    const isTaken = (name: string): boolean => isStored(name) || this.report().some(({ newName }) => newName === name);
    const newName = before?.newName ?? (mayAdd ? freeName([nameFor(need)], isTaken) : null);
    const name = this.chosen.get(key) ?? need.matchesIn(ofKind).find(isVisible)?.name ?? newName;
    // Paths under one key may lie in the roots of different datasources; the report shows what needs a look.
    const shown = before && (before.datasource === null || (before.isNew && name !== null)) ? before.datasource : name;
    this.seen.set(key, {
      key,
      type,
      datasource: shown,
      isNew: shown !== null && !isStored(shown),
      newName,
      hasPassword: Boolean(before?.hasPassword || connection?.password),
      choices: ofKind.filter(isVisible).map((row) => row.name),
      files: before?.files ?? 0,
    });
    return name;
  }

  private async datasourceFor(work: Work, need: Need, name: string): Promise<Datasource> {
    const { caller, datasources } = this.around;
    const { key, type, connection } = need;
    if ((this.added.get(name) ?? key) !== key)
      throw badRequest(`two connections would be stored as ${name}`, 'Give each a name of its own.');
    const existing = await work.db.datasource.findFirst({ where: { name } });
    if (existing && !caller.access.can('read Datasource', existing))
      throw forbidden(`you have no grant on the datasource ${name}`);
    if (existing && !need.isOfKind(existing))
      throw badRequest(`the datasource ${name} is of another kind than ${key}`, 'Choose another.');
    if (existing) return existing;
    if (!connection || !caller.access.can('change Datasource')) throw this.unbound(need);
    this.added.set(name, key);
    const description = 'From a SeaTunnel file.';
    return datasources.add(work, caller, { name, type, connection, description, maxSessions: null, pool: null });
  }

  private unbound({ key, connection }: Need): ApiError {
    if (!connection && key.startsWith('file:'))
      return forbidden(
        `${key.slice('file://'.length)} is outside the folders that the server may use`,
        'Its operator names them in TIDEGATE_FILE_ROOTS.',
      );
    const what = { hive: 'Hive', hdfs: 'the default HDFS' }[key] ?? key;
    const hint = connection
      ? 'Choose one, or ask an engineer to add it and an admin to grant it.'
      : 'Choose one, or add one.';
    return new ApiError(400, INCOMPLETE, `no datasource stands for ${what}`, hint);
  }
}

function nameFor({ key, type }: Need): string {
  const [, scheme = '', place = ''] = /^(\w+):\/\/(?:[^/]*@)?([^:, ]*)/.exec(key) ?? [];
  const kind = type === 'file' ? scheme.replace('web', '') : type;
  const database = type === 'file' || type === 'hive' ? '' : key.split('/').slice(3).join('-');
  const host = /^[\d.]+$/.test(place) || type === 'file' ? place : (place.split('.')[0] ?? '');
  return ([kind, host, database].join('-').match(/[\w.]+/g) ?? []).join('-').slice(0, 55);
}

/** `database` is the one that the step's SQL counts on. */
function stepOn(
  datasource: Datasource,
  step: NativeStep,
  { place, section }: StepConnection,
  database?: string,
): NativeStep {
  const { type, connection: _connection, webhdfs: _webhdfs, ...options } = step;
  const bound = { type, connection: datasource.name, ...options };
  if (place) {
    const path = pathBelow(datasource.connection, place.path);
    if (path !== undefined) return { ...bound, path };
    throw new ApiError(
      400,
      INCOMPLETE,
      `${place.path} is outside the root of the datasource ${datasource.name}`,
      'Choose another.',
    );
  }
  const actual = databaseOf(datasource.type, datasource.connection);
  if (database === undefined || database === actual) return bound;
  if (type === 'hive' && section === 'sources')
    return { ...bound, init_sql: [`USE ${database}`, step['init_sql'] ?? []].flat() };
  throw new ApiError(
    400,
    INCOMPLETE,
    `its SQL names tables of ${database} without their database, and the datasource ${datasource.name} looks for them in ${actual}`,
    'Choose another datasource, or write the database before each table.',
  );
}
