import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, jobFile, newFolder, newTable, parquetFolder, sql } from './harness.ts';
import { BIN, clickHouseOutput, IDS, lateFile, launch, parquetInput, waterdrop, YARN } from './launching.ts';

const HIVE_INPUT = 'hive { pre_sql = "select * from dw.orders where dt = \'"${day}"\'", result_table_name = "t" }';

describe('a launcher', () => {
  test("loads a day once, in the machine's zone, however the day's files have changed", async () => {
    const day = (id: number) => `SELECT ${id}::BIGINT AS id, TIMESTAMPTZ '2026-01-30 20:00:00Z' AS at`;
    const lake = await parquetFolder({ '20260130/a': day(1) });
    const table = await newTable('(id Int64, at String) ENGINE = MergeTree ORDER BY id');
    const filter = 'sql { sql = "select id, cast(at as string) as at from t" }';
    const file = jobFile(
      waterdrop(parquetInput(`"file://${lake}/"\${day}`), await clickHouseOutput(table), filter),
      'orders.conf',
    );
    const start = () =>
      launch('start-waterdrop.sh', ['--config', file, ...YARN, '--queue', 'etl', '-i', 'day=20260130'], {
        TZ: 'Asia/Shanghai',
      });
    const first = await start();
    expect(first, first.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining('Published 1 row in') });
    await parquetFolder({ '20260130/b': day(2) }, lake);
    expect(await start()).toMatchObject({ code: 2, stderr: expect.stringContaining('already appended') });
    expect(await sql(`SELECT id, at FROM ${table}`)).toEqual(['1\t2026-01-31 04:00:00']);
  });

  test('never ends with 0 after a usage error', async () => {
    expect(await launch('start-seatunnel.sh', YARN)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--config'),
    });
    expect(await launch('seatunnel.sh', ['-c', 'a.conf'], { TIDEGATE_URL: 'http://127.0.0.1:1' })).toMatchObject({
      code: 2,
    });
  });

  test('finds its settings and Node through a link, and --check says what to add where', async () => {
    const [made, home] = [newFolder(), newFolder()];
    expect(await cli(['launchers', made])).toMatchObject({ code: 0, stdout: `${made}\n` });
    expect(readdirSync(join(made, 'bin'))).toEqual(readdirSync(BIN));
    for (const folder of ['bin', 'config']) mkdirSync(join(home, folder));
    symlinkSync(join(made, 'bin/start-waterdrop.sh'), join(home, 'bin/start-waterdrop.sh'));
    writeFileSync(join(home, 'config/seatunnel-env.sh'), 'day=20260130\n');
    const file = jobFile(waterdrop(HIVE_INPUT, await clickHouseOutput('ads.orders')), 'orders.conf');
    const check = () =>
      launch(join(home, 'bin/start-waterdrop.sh'), ['-c', file, '--check'], {
        PATH: newFolder(),
        TIDEGATE_NODE: undefined,
      });
    expect(await check()).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`"hive: hive://USER@HOST:10000" to ${home}/config/connections.yaml`),
    });
    writeFileSync(join(home, 'config/connections.yaml'), 'hive: hive://hive.invalid');
    expect(await check()).toMatchObject({ code: 0, stdout: 'config OK !\n' });
  });

  test("does not replace SeaTunnel's own scripts", async () => {
    const home = newFolder();
    mkdirSync(join(home, 'bin'));
    writeFileSync(join(home, 'bin/seatunnel.sh'), 'java');
    expect(await cli(['launchers', home])).toMatchObject({ code: 2, stderr: expect.stringContaining('aside') });
    expect(readdirSync(join(home, 'bin'))).toEqual(['seatunnel.sh']);
  });
});

describe('tidegate convert', () => {
  test('prints a job that holds no password, and runs with it in the environment', async () => {
    const [lake, table] = [await parquetFolder({ 'x/a': 'SELECT 7::BIGINT AS id' }), await newTable(IDS)];
    const file = jobFile(waterdrop(parquetInput(`"file://${lake}/"\${part}`), await clickHouseOutput(table)), 'a.conf');
    const { code, stdout, stderr } = await cli(['convert', file]);
    expect(code).toBe(0);
    expect(stdout + stderr).not.toMatch(/p@ss|p%40ss/);
    expect(stderr).toMatch(/CLICKHOUSE_PASSWORD[^]*-i part=VALUE/);
    expect(await cli(['run', jobFile(stdout), '-i', 'part=x'], { CLICKHOUSE_PASSWORD: 'p@ss' })).toMatchObject({
      code: 0,
    });
    expect(await sql(`SELECT id FROM ${table}`)).toEqual(['7']);
  });

  test('writes many to a folder, with a report for each', async () => {
    const [from, out] = [newFolder(), newFolder()];
    const text = waterdrop(HIVE_INPUT, await clickHouseOutput('ads.orders'));
    writeFileSync(join(from, 'late.conf'), await lateFile('ads.orders'));
    writeFileSync(join(from, 'good.conf'), text);
    writeFileSync(join(from, 'slide.conf'), text.replace('"p@ss"', '“p@ss”'));
    const args = ['convert', ...readdirSync(from).map((name) => join(from, name)), '--out', out];
    const { code, stdout } = await cli(args);
    expect({ code, files: readdirSync(out) }).toEqual({
      code: 2,
      files: ['good.report.txt', 'good.yaml', 'late.report.txt', 'late.yaml', 'slide.report.txt'],
    });
    expect(stdout).toContain('2 converted, 1 refused.');
    const texts = readdirSync(out).map((name) => readFileSync(join(out, name), 'utf8'));
    expect(texts[0]).toContain('nothing here names its Hive server');
    expect(texts[4]).toMatch(/slide.conf:14:\d+: .*curly/);
    expect(stdout + texts.join()).not.toContain('p@ss');
    expect(await cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining('good.yaml exists') });
  });
});
