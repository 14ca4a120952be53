import { labUrl } from '@tidegate/lab';
import { afterAll, describe } from 'vitest';
import { KuduClient } from '../../../libs/connectors/src/kudu/client/client.ts';
import type { ColumnSpec, Row } from '../../../libs/connectors/src/kudu/client/types.ts';
import { connectionSchema } from '../../../libs/connectors/src/kudu/connection.ts';
import { kuduDatasource, kuduSource } from '../../../libs/connectors/src/kudu/connector.ts';
import { describeKudu } from '../../../libs/connectors/test/kudu/support.ts';
import { column, NUMBERED, uniqueName } from '../../../libs/connectors/test/kudu/tables.ts';
import { catalogSuite } from './catalog-suite.ts';
import { sourceSuite } from './source-suite.ts';

const BIG = 9_007_199_254_740_993n;

describeKudu('kudu', () => {
  const database = uniqueName();
  const nameOf = (table: string) => `impala::${database}.${table}`;
  const connect = async () => new KuduClient(connectionSchema.parse(await labUrl('kudu')));

  async function create(table: string, columns: ColumnSpec[], rows: Row[], ranged = ['id']) {
    const client = await connect();
    await client.createTable({
      name: nameOf(table),
      columns,
      key: ['id'],
      range: { columns: ranged, splits: ranged.map(() => [2n]) },
    });
    await (
      await client.openTable(nameOf(table))
    ).write(
      'upsert',
      columns.map(({ name }) => name),
      rows,
    );
    client.close();
    return { connection: await labUrl('kudu'), table: nameOf(table) };
  }

  afterAll(async () => {
    const client = await connect();
    for (const name of await client.listTables()) if (name.startsWith(nameOf(''))) await client.deleteTable(name);
    client.close();
  });

  describe('the source', () =>
    sourceSuite(kuduSource, {
      threeRows: () =>
        create('three', NUMBERED.columns, [
          [1n, 'a'],
          [2n, null],
          [BIG, '潮'],
        ]),
      missing: async () => ({ connection: await labUrl('kudu'), table: nameOf('no_such_table') }),
    }));

  describe('the catalog', () =>
    catalogSuite(kuduDatasource, {
      product: /^Kudu \d+\.\d+\.\d+$/,
      kind: 'table',
      // A range column is in the key, so it cannot follow `name`. See ../kudu-source.slow.test.ts.
      hasNoPartitions: true,
      async create() {
        const columns = [...NUMBERED.columns, column('hour', 'int8')];
        await create('_tidegate_hidden', columns, []);
        const { connection } = await create(
          'hours',
          columns,
          [
            [BIG, 'x'.repeat(2000), 10],
            [2n, null, 10],
          ],
          [],
        );
        return { connection, ref: { database, table: 'hours' } };
      },
    }));
});
