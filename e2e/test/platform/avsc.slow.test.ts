import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newFolder, newTable, sql } from '../harness.ts';
import { addDatasources } from './fixtures.ts';
import { startPlatform } from './platform.ts';
import { addStream, streamTask } from './stream-fixtures.ts';

test("a task reads its Avro schema only through a datasource, with its owner's grant", async () => {
  const { platform, admin } = await startPlatform();
  onTestFinished(() => platform.close());
  await addDatasources(admin);
  const [root, outside] = [newFolder(), join(newFolder(), 'other.avsc')];
  const schema = JSON.stringify({ type: 'record', name: 'E', fields: [{ name: 'id', type: 'long', default: 7 }] });
  mkdirSync(join(root, 'open'));
  for (const path of [join(root, 'open/e.avsc'), outside]) writeFileSync(path, schema);
  symlinkSync(outside, join(root, 'open/link.avsc'));
  await admin.post('datasources', { name: 'schemas', type: 'file', connection: { root } });
  const table = await newTable('(id Int64, at Int64) ENGINE = MergeTree ORDER BY at');
  const task = (name: string, avsc: unknown) =>
    streamTask(name, table, { source: { format: 'json', content: ['{}'], avsc } });
  const inDatasource = (path: string) => ({ connection: 'schemas', path });

  const grants = [
    { datasource: 'reports', direction: 'write', databases: ['ads'] },
    { datasource: 'schemas', direction: 'read', databases: ['open'] },
  ];
  const analyst = await admin.invite('analyst', { grants });
  for (const [avsc, message] of [
    [outside, 'avsc.connection: is required'],
    [{ path: outside }, 'avsc.connection: is required'],
    [{ connection: { root: '/' }, path: outside.slice(1) }, 'avsc.connection: is required'],
    [inDatasource('../other.avsc'), "below the connection's root"],
    [inDatasource('closed/e.avsc'), 'may not read closed.e.avsc in the datasource schemas'],
  ]) {
    const { body } = await analyst.send('POST', 'tasks', { definition: task('refused', avsc) });
    expect(body.error?.message).toContain(message);
  }

  const linked = await addStream(analyst, task('linked', inDatasource('open/link.avsc')));
  await linked.start();
  await linked.when((stream) => JSON.stringify(stream).includes('leads out of'), 'a refusal');
  await linked.stop();
  const stream = await addStream(analyst, task('typed', inDatasource('open/e.avsc')));
  await stream.start();
  await stream.advances();
  await stream.stop();
  expect(await sql(`SELECT DISTINCT id FROM ${table}`)).toEqual(['7']);
});
