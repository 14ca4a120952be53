// Tries every route that the server describes, as every kind of caller. What each may do is written down here,
// and takes nothing from libs/access or from `x-needs`.
import { randomUUID } from 'node:crypto';
import { labUrl } from '@tidegate/lab';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { clickHouseUrl } from '../harness.ts';
import { addDatasources, dailyTask, ordersTable, writeDay } from './fixtures.ts';
import { ADMIN, Client, Platform, until } from './platform.ts';

const DAY = '2026-01-01';
const PLATFORM_CHAIN = '00000000-0000-0000-0000-000000000000';
const ROLES = 'admin engineer analyst stranger auditor viewer';
const SCOPES = ['read', 'run', 'tasks', 'audit', 'admin'];
const TOKENS = SCOPES.map((scope) => `token:${scope}`).join(' ');

// `analyst` owns the task and holds grants. `stranger` is an analyst with neither. The tokens are the operator's.
const ANYONE = 'anyone';
const OPERATOR = 'operator';
const PEOPLE = `operator outsider ${ROLES}`;
const SIGNED_IN = `${PEOPLE} ${TOKENS} token:outside`;
const MEMBERS = `${ROLES} ${TOKENS}`;
const ADMINS = 'admin token:admin';
const ENGINEERS = 'admin engineer token:admin';
const AUDITORS = 'admin auditor token:audit token:admin';
const BROWSERS = 'admin engineer analyst token:admin';
const READERS = `admin engineer analyst auditor viewer ${TOKENS}`;
const EDITORS = 'admin engineer analyst token:tasks token:admin';
const RUNNERS = 'admin engineer analyst token:run token:admin';
/** A token needs two scopes for it. The job touches no datasource. */
const LAUNCHERS = 'admin engineer analyst stranger token:admin';
const CATALOG_READERS = 'admin engineer analyst auditor token:read token:tasks token:admin';
const CHANNEL_READERS = 'admin engineer analyst stranger auditor token:read token:admin';

const platform = new Platform();
const callers: Record<string, Client & { id?: string; email?: string }> = {};
let server, operator, analyst, routes, table, lake, task, run, tenantId;
let count = 0;

const newName = () => `n${++count}`;
const newEmail = () => `${newName()}@example.com`;
const secretOf = ({ link }) => link.split('#')[1];
const definition = (name = newName(), settings = {}) =>
  dailyTask(name, table, { source: { path: 'dw/orders' }, ...settings });
const newTask = async () => (await analyst.post('tasks', { definition: definition() })).id;
const newDatasource = () => ({ name: newName(), type: 'file', connection: lake });
const newChannel = (name = newName()) => ({ name, settings: { type: 'webhook', url: `${server.url}/nothing` } });
const ofTable = () => ({ query: 'database=dw&table=orders' });

const newImport = () => ({
  body: {
    files: [
      {
        name: `${newName()}.conf`,
        text: 'spark {}\ninput { fake { result_table_name = t } }\nfilter {}\noutput { stdout {} }',
      },
    ],
  },
});
const newLaunch = () => ({
  body: {
    name: newName(),
    target: 'stdout',
    keys: ['0123456789ab'],
    job: { timezone: 'UTC', sources: [{ type: 'fake', schema: { id: 'int' } }], sinks: [{ type: 'stdout' }] },
    connections: [],
    idempotencyKey: newName(),
  },
});

async function newMember() {
  const [id, email] = [randomUUID(), newEmail()];
  await platform.sql(`INSERT INTO "User" (id, email, name) VALUES ($1, $2, '')`, [id, email]);
  await platform.sql(`INSERT INTO "Member" ("tenantId", "userId", role) VALUES ($1, $2, 'viewer')`, [tenantId, id]);
  return { id, email };
}

/** A second request for a check or a rollback would only be shown the first. */
async function withNothingQueued() {
  for (const { id } of await operator.list('runs?status=queued')) await operator.post(`runs/${id}/cancel`);
  return {};
}

/** One that a change of columns has stopped. No worker is there to make it so. */
async function stoppedRun() {
  const { id } = await analyst.post('tasks/changes/runs');
  const error = JSON.stringify({ code: 'schema_changed', message: '', hint: '' });
  await platform.sql(`UPDATE "Run" SET status = 'failed', error = $2 WHERE id = $1`, [id, error]);
  const change = { source: 'a', sink: 'b', kind: 'removed', column: 'c', from: 'int32', to: null, outcome: 'stopped' };
  await platform.sql(
    `INSERT INTO "SchemaChange" SELECT id, "tenantId", "taskId", id, $2, '', false FROM "Run" WHERE id = $1`,
    [id, JSON.stringify(change)],
  );
  return { run: id };
}

async function incrementalDefinition() {
  await operator.post('datasources', { name: 'shop', type: 'mysql', connection: await labUrl('mysql') });
  const sources = [{ type: 'mysql', connection: 'shop', table: 'orders', incremental: { cursor: 'id' } }];
  const sinks = [{ type: 'clickhouse', connection: 'reports', table, mode: 'upsert' }];
  return { name: 'changes', sources, sinks };
}

const STREAM = { name: 'clicks', sources: [{ type: 'fakestream' }], sinks: [{ type: 'stdout' }] };
const ofStream = () => ({ task: 'clicks', batch: 1 });
const streamAfter = (verb) => async () => {
  await analyst.post(`tasks/clicks/stream/${verb}`);
  return ofStream();
};

interface Rule {
  /** Everyone else is refused. */
  may: string;
  /** A valid request. It is made anew once it has been let through. */
  request?: () => object | Promise<object>;
  /** What an admin of another tenant gets on that tenant's path. By default 404 if it names a record, else 200. */
  abroad?: number;
  /** Where those who may do not get 200. */
  status?: number;
  /** What it writes to the audit log. Every route but a GET must say. */
  event?: string | null;
}

const RULES: Record<string, Rule> = {
  getHealth: { may: ANYONE },
  getReadiness: { may: ANYONE },
  getMetrics: { may: ANYONE },
  getSignInMethods: { may: ANYONE },
  setUp: { may: ANYONE, status: 410, event: null, request: () => ({ body: { secret: 'spent', ...ADMIN } }) },
  signIn: { may: ANYONE, event: 'user.signed_in', request: () => ({ body: ADMIN }) },
  resetPassword: {
    may: ANYONE,
    event: 'user.password_changed',
    async request() {
      const secret = secretOf(await operator.post('/auth/reset-links', { email: (await newMember()).email }));
      return { body: { secret, password: ADMIN.password } };
    },
  },
  readInvitation: {
    may: ANYONE,
    event: null,
    request: async () => ({
      body: { secret: secretOf(await operator.post('invitations', { email: newEmail(), role: 'viewer' })) },
    }),
  },
  acceptInvitation: {
    may: ANYONE,
    event: 'member.joined',
    async request() {
      const secret = secretOf(await operator.post('invitations', { email: newEmail(), role: 'viewer' }));
      return { body: { secret, password: ADMIN.password } };
    },
  },
  beginOidcSignIn: { may: ANYONE, status: 302 },
  finishOidcSignIn: { may: ANYONE, status: 302 },
  getMe: { may: SIGNED_IN },
  listConnectors: { may: SIGNED_IN },
  signOut: { may: PEOPLE, event: 'user.signed_out' },
  changePassword: {
    may: PEOPLE,
    event: 'user.password_changed',
    request: () => ({ body: { current: ADMIN.password, password: ADMIN.password } }),
  },

  createResetLink: {
    may: OPERATOR,
    event: 'user.reset_link_created',
    request: () => ({ body: { email: analyst.email } }),
  },
  listTenants: { may: OPERATOR },
  createTenant: { may: OPERATOR, event: 'tenant.created', request: () => ({ body: { slug: newName(), name: 'New' } }) },
  setQuota: { may: OPERATOR, abroad: 403, event: 'tenant.updated', request: () => ({ body: { maxRunning: 8 } }) },
  listPlatformEvents: { may: OPERATOR },

  getTenant: { may: MEMBERS },
  changeTenant: { may: ADMINS, event: 'tenant.updated', request: () => ({ body: { logDays: 20 } }) },
  getMembership: { may: MEMBERS },
  listMembers: { may: `${ENGINEERS} auditor` },
  changeMember: {
    may: ADMINS,
    event: 'member.updated',
    request: async () => ({ user: (await newMember()).id, body: { role: 'auditor' } }),
  },
  removeMember: { may: ADMINS, event: 'member.removed', request: async () => ({ user: (await newMember()).id }) },
  listInvitations: { may: `${ENGINEERS} auditor` },
  invite: { may: ADMINS, event: 'invitation.created', request: () => ({ body: { email: newEmail(), role: 'admin' } }) },
  revokeInvitation: {
    may: ADMINS,
    event: 'invitation.revoked',
    request: async () => ({
      invitation: (await operator.post('invitations', { email: newEmail(), role: 'viewer' })).id,
    }),
  },
  listQueues: { may: MEMBERS },
  saveQueue: {
    may: ADMINS,
    abroad: 200,
    event: 'queue.saved',
    request: () => ({ queue: newName(), body: { maxRunning: 1 } }),
  },
  deleteQueue: {
    may: ADMINS,
    event: 'queue.deleted',
    request: async () => ({ queue: (await operator.ok('PUT', `queues/${newName()}`, { maxRunning: 1 })).name }),
  },
  listTokens: { may: `${ROLES} token:admin` },
  createToken: { may: ROLES, event: 'token.created', request: () => ({ body: { name: 'new', scopes: ['read'] } }) },
  revokeToken: {
    may: 'admin analyst',
    event: 'token.revoked',
    request: async () => ({ token: (await analyst.post('tokens', { name: 'old', scopes: ['read'] })).id }),
  },

  listDatasources: { may: `${CATALOG_READERS} stranger` },
  getDatasource: { may: CATALOG_READERS },
  createDatasource: {
    may: ENGINEERS,
    event: 'datasource.created',
    request: () => ({ body: { name: newName(), type: 'file', connection: platform.home } }),
  },
  changeDatasource: { may: ENGINEERS, event: 'datasource.updated', request: () => ({ body: { maxSessions: 9 } }) },
  deleteDatasource: {
    may: ENGINEERS,
    event: 'datasource.deleted',
    request: async () => ({ datasource: (await operator.post('datasources', newDatasource())).name }),
  },
  testConnection: {
    may: ENGINEERS,
    event: 'datasource.tested',
    request: async () => ({ body: { type: 'clickhouse', connection: await clickHouseUrl(), name: 'reports' } }),
  },
  testDatasource: { may: BROWSERS, event: 'datasource.tested' },
  listDatabases: { may: BROWSERS },
  listTables: { may: BROWSERS, request: () => ({ query: 'database=dw' }) },
  listWriters: { may: BROWSERS, request: () => ({ datasource: 'reports', query: 'database=ads' }) },
  getTable: { may: BROWSERS, request: ofTable },
  listPartitions: { may: BROWSERS, request: ofTable },
  previewRows: { may: BROWSERS, event: 'datasource.previewed', request: ofTable },

  listTasks: { may: MEMBERS },
  exportTasks: { may: MEMBERS },
  getTask: { may: READERS },
  listVersions: { may: READERS },
  getVersion: { may: READERS },
  listIntervals: { may: READERS, request: () => ({ query: `from=${DAY}&to=${DAY}` }) },
  getTaskStanding: { may: READERS },
  listTaskSummaries: { may: MEMBERS },
  listTroubles: { may: MEMBERS },
  getVolume: { may: MEMBERS },
  getActivity: { may: MEMBERS },
  getLineage: { may: MEMBERS },
  createTask: {
    may: EDITORS,
    abroad: 400,
    event: 'task.created',
    request: () => ({ body: { definition: definition() } }),
  },
  applyTasks: {
    may: EDITORS,
    abroad: 400,
    event: 'task.updated',
    async request() {
      const { name } = await analyst
        .post('apply', { yaml: JSON.stringify(definition()) })
        .then(({ items }) => items[0]);
      return { body: { yaml: JSON.stringify(definition(name, { priority: 1 })) } };
    },
  },
  previewImport: { may: `${EDITORS} stranger`, event: null, request: newImport },
  importFiles: { may: `${EDITORS} stranger`, event: 'task.imported', request: newImport },
  launch: { may: LAUNCHERS, event: 'run.triggered', request: newLaunch },
  checkLaunch: { may: LAUNCHERS, event: null, request: newLaunch },
  editTask: {
    may: EDITORS,
    event: 'task.updated',
    request: async () => ({ task: await newTask(), body: { definition: definition(), version: 1 } }),
  },
  deleteTask: { may: EDITORS, event: 'task.deleted', request: async () => ({ task: await newTask() }) },
  pauseTask: {
    may: EDITORS,
    event: 'task.paused',
    request: async () => ({ task: await newTask(), body: { paused: true } }),
  },
  transferTask: {
    may: ENGINEERS,
    event: 'task.transferred',
    request: async () => ({ task: await newTask(), body: { userId: callers['engineer'].id } }),
  },
  planTask: { may: EDITORS, event: 'task.planned', request: () => ({ body: { date: DAY } }) },
  planDraft: {
    may: EDITORS,
    abroad: 400,
    event: 'task.planned',
    request: () => ({ body: { definition: definition(), date: DAY } }),
  },
  previewDraft: {
    may: BROWSERS,
    abroad: 400,
    event: 'datasource.previewed',
    request: () => ({ body: { definition: definition(), date: DAY } }),
  },

  triggerTask: { may: RUNNERS, event: 'run.triggered', request: () => ({ body: { date: DAY } }) },
  rerun: { may: RUNNERS, event: 'run.triggered' },
  rollBack: { may: RUNNERS, event: 'run.triggered', request: withNothingQueued },
  checkAgain: { may: `${RUNNERS} auditor token:audit`, event: 'run.triggered', request: withNothingQueued },
  backfill: { may: RUNNERS, event: 'backfill.started', request: () => ({ body: { from: DAY, to: DAY } }) },
  cancelBackfill: {
    may: RUNNERS,
    event: 'run.cancelled',
    request: async () => ({ backfill: (await analyst.post('tasks/orders/backfills', { from: DAY, to: DAY })).id }),
  },
  cancelRun: {
    may: RUNNERS,
    event: 'run.cancelled',
    request: async () => ({ run: (await analyst.post('tasks/orders/runs', { date: DAY })).id }),
  },
  compareTask: {
    may: `${RUNNERS} auditor token:audit`,
    event: 'run.triggered',
    request: async () => ({ ...(await withNothingQueued()), task: 'changes' }),
  },
  listCursors: { may: READERS },
  resetCursors: { may: EDITORS, event: 'task.cursor_reset', request: () => ({ task: 'changes', body: { to: null } }) },
  listSchemaChanges: { may: READERS },
  // A token needs two scopes for it.
  acceptSchema: { may: BROWSERS, event: 'task.schema_accepted', request: stoppedRun },
  getStream: { may: READERS, request: ofStream },
  startStream: { may: RUNNERS, event: 'stream.started', request: streamAfter('stop') },
  stopStream: { may: RUNNERS, event: 'stream.stopped', request: streamAfter('start') },
  restartStream: {
    may: RUNNERS,
    event: 'stream.restarted',
    request: () => ({ ...ofStream(), body: { acceptSchema: false } }),
  },
  getThroughput: { may: READERS, request: ofStream },
  listBatches: { may: READERS, request: ofStream },
  getBatch: { may: READERS, request: ofStream },
  listRejects: { may: READERS, request: ofStream },
  listOutput: { may: READERS, request: ofStream },
  listRuns: { may: MEMBERS },
  getRun: { may: READERS },
  listSplits: { may: READERS },
  listRunTables: { may: READERS },
  listLog: { may: READERS },
  downloadLog: { may: READERS },
  followRun: { may: READERS },

  listChannels: { may: CHANNEL_READERS },
  listDeliveries: { may: CHANNEL_READERS },
  createChannel: { may: ENGINEERS, event: 'channel.created', request: () => ({ body: newChannel() }) },
  changeChannel: { may: ENGINEERS, event: 'channel.updated', request: () => ({ body: { events: ['deadline'] } }) },
  testChannel: { may: ENGINEERS, event: 'channel.tested' },
  deleteChannel: {
    may: ENGINEERS,
    event: 'channel.deleted',
    request: async () => ({ channel: (await operator.post('channels', newChannel())).name }),
  },

  listEvents: { may: AUDITORS },
  exportEvents: { may: AUDITORS, event: 'audit.exported' },
  verifyAudit: { may: AUDITORS },
  listChecks: { may: MEMBERS },
  exportChecks: { may: MEMBERS, event: 'checks.exported' },
  listPublications: { may: MEMBERS },
};

beforeAll(async () => {
  let worker;
  [server, worker] = await Promise.all([platform.start(['api']), platform.start(['scheduler', 'worker'])]);
  operator = await platform.signIn(server);
  [lake, table] = [await addDatasources(operator), await ordersTable()];
  await writeDay(lake, 'orders', DAY);
  const incremental = await incrementalDefinition();
  const grants = [
    { datasource: 'shop', direction: 'read', databases: ['lab'] },
    { datasource: 'lake', direction: 'read', databases: ['dw'] },
    { datasource: 'reports', direction: 'write', databases: ['ads'] },
  ];
  analyst = await operator.invite('analyst', { grants });
  task = await analyst.post('tasks', { definition: definition('orders') });
  const loading = analyst.load('orders', { date: DAY });
  await analyst.post('tasks', { definition: STREAM });
  await analyst.post('tasks/clicks/stream/start');

  await operator.post('/tenants', { slug: 'other', name: 'Other' });
  const abroad = new Client(server.url, operator.headers, 'other');
  Object.assign(callers, {
    nobody: new Client(server.url),
    outsider: await abroad.invite('admin'),
    // Its person is an admin of both tenants.
    'token:outside': await abroad.token('admin'),
    operator,
    analyst,
    stranger: await operator.invite('analyst'),
  });
  for (const role of ['admin', 'engineer', 'auditor', 'viewer']) callers[role] = await operator.invite(role);
  for (const scope of SCOPES) callers[`token:${scope}`] = await operator.token(scope);
  await operator.post('channels', newChannel('hook'));
  run = await loading;
  await until(async () => (await analyst.list('tasks/clicks/stream/batches')).length > 0, 'a batch');
  // From here on runs stay queued, and nothing but a request writes to the audit log.
  await worker.stop();
  [{ id: tenantId }] = await platform.sql(`SELECT id FROM "Tenant" WHERE slug = 'default'`);
  const { id: taskId } = await analyst.post('tasks', { definition: incremental });
  const cursors = JSON.stringify({ target: table, incarnation: '', version: '', cursors: [] });
  await platform.sql(`INSERT INTO "Memory" VALUES ($1, $2, 'cursor', 'orders', $3)`, [tenantId, taskId, cursors]);
  await platform.sql('CREATE TABLE sessions AS TABLE "Session"');

  const { paths } = await (await fetch(`${server.url}/api/openapi.json`)).json();
  routes = Object.fromEntries(
    Object.entries<object>(paths).flatMap(([path, item]) =>
      Object.entries(item)
        .filter(([method]) => method !== 'parameters')
        .map(([method, { operationId, parameters = [] }]) => [
          operationId,
          { method: method.toUpperCase(), path, parameters },
        ]),
    ),
  );
});
afterAll(() => platform.close());

async function call(id: string, caller: Client, { query = '', body = {}, ...given }, tenant = 'default') {
  const { method, path } = routes[id];
  const names = { tenant, datasource: 'lake', channel: 'hook', task: task.id, version: 1, run: run.id, ...given };
  const filled = path.replaceAll(/\{(\w+)\}/g, (_, name) => names[name]);
  const response = await fetch(`${server.url}${filled}?${query}`, {
    method,
    headers: caller.headers,
    body: method === 'GET' ? undefined : typeof body === 'string' ? body : JSON.stringify(body),
    redirect: 'manual',
  });
  if (response.headers.has('set-cookie'))
    await platform.sql('INSERT INTO "Session" TABLE sessions ON CONFLICT DO NOTHING');
  return { status: response.status, text: await response.text(), path: filled };
}

/** The events that `work` wrote, in any chain. */
async function withEvents<T>(work: () => Promise<T>) {
  const [{ heads }] = await platform.sql(
    `SELECT json_object_agg("tenantId", last) AS heads FROM (SELECT "tenantId", max(number) AS last FROM "AuditEvent" GROUP BY 1) AS chains`,
  );
  const result = await work();
  const events = await platform.sql(
    `SELECT * FROM "AuditEvent" WHERE number > coalesce(($1::jsonb ->> "tenantId"::text)::int, 0)`,
    [heads],
  );
  return { ...result, events };
}

test('the table has every route, and says what each change writes to the audit log', () => {
  expect(Object.keys(RULES).toSorted()).toEqual(Object.keys(routes).toSorted());
  const silent = Object.keys(routes).filter((id) => routes[id].method !== 'GET' && RULES[id].event === undefined);
  expect(silent).toEqual([]);
});

test.each(Object.keys(RULES))('who may call %s', async (id) => {
  const { may, request = () => ({}), status = 200, event, abroad } = RULES[id];
  const isInTenant = routes[id].path.includes('{tenant}');
  const allowed = may.split(' ');
  // The operator is an admin of the tenant too. An open route looks at no caller, and some hash a password.
  const names =
    may === ANYONE
      ? ['nobody', 'token:outside']
      : Object.keys(callers).filter((name) => name !== 'operator' || !allowed.includes('admin') || !isInTenant);
  const tries = names.map((name) => ({
    name,
    tenant: 'default',
    expected: may === ANYONE || allowed.includes(name) ? status : name === 'nobody' ? 401 : 403,
  }));
  if (isInTenant) {
    const expected = abroad ?? (routes[id].path.split('{').length > 2 ? 404 : 200);
    tries.unshift(
      { name: 'outsider', tenant: 'other', expected },
      { name: 'token:outside', tenant: 'other', expected: allowed.includes('token:admin') ? expected : 403 },
    );
  }

  let next;
  for (const { name, tenant, expected } of tries) {
    next ??= await Promise.resolve(request());
    const { events, text, path, ...reply } = await withEvents(() => call(id, callers[name], next, tenant));
    const who = `${name} at ${path}: ${text.slice(0, 300)}`;
    expect.soft(reply.status, who).toBe(expected);
    if (reply.status < 400) next = undefined;
    const isForeign = tenant === 'other' || (isInTenant && name.includes('outside'));
    if (isForeign)
      expect
        .soft(
          events.map((row) => row.tenantId),
          who,
        )
        .not.toContain(tenantId);
    if (reply.status === 403) {
      expect.soft(events, who).toMatchObject([{ action: 'request.refused', details: expect.stringContaining(path) }]);
      expect.soft(events[0]?.email, who).toBe(callers[name].email ?? ADMIN.email);
    } else if (reply.status === 200) {
      if (event)
        expect
          .soft(
            events.map(({ action }) => action),
            who,
          )
          .toContain(event);
      else expect.soft(events, who).toEqual([]);
      // Its own audit log rightly holds the paths that it asked for in vain.
      const ours = id.endsWith('Events') ? [analyst.email] : [analyst.email, task.id, run.id, table, lake];
      if (isForeign || name === 'stranger')
        expect
          .soft(
            ours.filter((one) => text.includes(one)),
            who,
          )
          .toEqual([]);
    }
  }
});

test('bad input to any route gets the one error shape, and never a 500', async () => {
  const values = [null, 1e300, '', 'x'.repeat(5000), { a: [] }];
  const texts = ['%00', '%ff', '99999999999', '0000-01-01', '9999-12-31T23:59:59-23:00'];
  const deep = `${'['.repeat(50_000)}${']'.repeat(50_000)}`;
  const bodies = [
    '{"a":',
    '[]',
    '"text"',
    deep,
    { definition: 'a\0' },
    { definition: '\ud800' },
    { definition: 'x'.repeat(5_000_000) },
  ];
  const seen = new Set<string>();
  const faults: string[] = [];
  const tryOut = async (id, request, mustFail = false) => {
    const { status, text } = await call(id, operator, request);
    const { error } = status < 400 ? { error: undefined } : JSON.parse(text);
    const isShaped = ['code', 'message', 'hint'].every((field) => typeof error?.[field] === 'string');
    if (status === 500 || (status < 400 ? mustFail : !isShaped))
      faults.push(`${id} ${JSON.stringify(request).slice(0, 200)}: ${status} ${text.slice(0, 100)}`);
  };
  for (const [id, { request = () => ({}) }] of Object.entries(RULES)) {
    const valid: { body?: object; query?: string } = await Promise.resolve(request());
    for (const { name, in: place, schema } of routes[id].parameters) {
      // Many routes share a parameter, and once is enough.
      const kind = JSON.stringify([name, place, schema]);
      if (seen.has(kind)) continue;
      seen.add(kind);
      const others = (valid.query ?? '').split('&').filter((one) => !one.startsWith(`${name}=`));
      const given = (text) =>
        place === 'path' ? { [name]: text } : { query: [...others, `${name}=${text}`].join('&') };
      await Promise.all(texts.map((text) => tryOut(id, { ...valid, ...given(text) })));
    }
    if (!valid.body) continue;
    await tryOut(id, { ...valid, body: { ...valid.body, unknown: 1 } }, true);
    for (const field of Object.keys(valid.body))
      await Promise.all(values.map((value) => tryOut(id, { ...valid, body: { ...valid.body, [field]: value } })));
  }
  for (const body of bodies) await tryOut('createTask', { body }, true);
  expect(faults).toEqual([]);
  for (const [method, path] of [
    ['GET', '/nothing'],
    ['DELETE', '/me'],
    ['POST', 'tasks/orders/nothing'],
  ])
    expect(await operator.send(method, path)).toMatchObject({ status: 404, body: { error: { code: 'not_found' } } });
  expect(platform.errors()).toEqual([]);
});

describe('row-level security', () => {
  async function asTenant(id: string) {
    const client = new pg.Client(await platform.databaseUrl());
    await client.connect();
    onTestFinished(() => client.end());
    await client.query(`SET ROLE tidegate_tenant; SET tidegate.tenant = '${id}'`);
    return client;
  }

  test("every table with a tenant shows that tenant's rows alone, and takes no row of another", async () => {
    const [{ id: otherId }] = await platform.sql(`SELECT id FROM "Tenant" WHERE slug = 'other'`);
    const [ours, other, unset] = [await asTenant(tenantId), await asTenant(otherId), await asTenant('')];
    await platform.sql(
      `INSERT INTO "Alert" (id, "tenantId", "channelId", "runId", message) SELECT id, "tenantId", id, $1, '' FROM "AlertChannel" WHERE name = 'hook'`,
      [run.id],
    );
    await platform.sql(
      `INSERT INTO "StreamReject" SELECT "tenantId", "taskId", 1, 1, now(), '', 0, '', '' FROM "Stream"`,
    );
    await operator.post('invitations', { email: newEmail(), role: 'viewer' });
    const tables = await platform.sql(
      `SELECT format('%I.%I', table_schema, table_name) AS name FROM information_schema.columns WHERE column_name = 'tenantId' AND table_name <> 'PoolCall'`,
    );
    await expect(ours.query('SELECT FROM "PoolCall"')).rejects.toThrow('permission denied');
    expect(tables.length).toBeGreaterThan(15);
    for (const { name } of tables) {
      const rows = await platform.sql(`SELECT to_json(t) AS row FROM ${name} t WHERE "tenantId" = $1`, [tenantId]);
      expect(rows.length, `${name} needs a row for this to prove anything`).toBeGreaterThan(0);
      expect((await ours.query(`SELECT FROM ${name}`)).rowCount, name).toBe(rows.length);
      expect((await other.query(`SELECT FROM ${name} WHERE "tenantId" <> $1`, [otherId])).rowCount, name).toBe(0);
      expect((await unset.query(`SELECT FROM ${name}`)).rowCount, name).toBe(0);
      await expect(
        other.query(`INSERT INTO ${name} SELECT * FROM json_populate_record(NULL::${name}, $1)`, [rows[0].row]),
        name,
      ).rejects.toThrow(/row-level security|permission denied/);
    }
    expect((await other.query('SELECT slug FROM "Tenant"')).rows).toEqual([{ slug: 'other' }]);
    expect(
      (await other.query('SELECT email FROM "User" ORDER BY email COLLATE "C"')).rows.map(({ email }) => email),
    ).toEqual([ADMIN.email, callers['outsider'].email].toSorted((a = '', b = '') => (a < b ? -1 : 1)));
  });

  test("password hashes, the platform's chain and the tables without a tenant are closed", async () => {
    const ours = await asTenant(tenantId);
    await expect(ours.query('SELECT "passwordHash" FROM "User"')).rejects.toThrow('permission denied');
    await expect(ours.query('UPDATE "Tenant" SET "maxRunning" = 99')).rejects.toThrow('permission denied');
    expect((await ours.query('SELECT FROM "AuditEvent" WHERE "tenantId" = $1', [PLATFORM_CHAIN])).rowCount).toBe(0);
    const open = await platform.sql(`
      SELECT relname FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm') AND NOT relrowsecurity
      AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
      AND has_any_column_privilege('tidegate_tenant', oid, 'SELECT, INSERT, UPDATE')`);
    expect(open).toEqual([]);
  });
});
