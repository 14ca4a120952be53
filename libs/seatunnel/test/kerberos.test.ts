import { expect, test } from 'vitest';
import type { Site } from '../src/index.ts';
import { converted, refusal, v1, v2, validated } from './files.ts';

const OWN = 'kerberos_principal = "etl@R", kerberos_keytab_path = "/etl.keytab", krb5_path = "/krb5.conf"';
const SPARK = 'spark.yarn.principal = "etl@R", spark.yarn.keytab = "/etl.keytab"';
const account = { kerberos_principal: 'etl@R', keytab_file: '/etl.keytab' };
const sourceOf = (text: string) => validated(text).conversion.job.sources[0];
const jdbc = (url: string, more: string) => v2({ source: `Jdbc { url = "${url}", query = "select 1 as a", ${more} }` });

test("a step's account goes to its connection", () => {
  const hdfs = `HdfsFile { path = "/in/a", fs.defaultFS = "hdfs://ns", file_format_type = parquet, ${OWN} }`;
  expect(sourceOf(v2({ source: hdfs }))).toMatchObject({
    connection: { root: 'hdfs://ns/', ...account, krb5_file: '/krb5.conf' },
    path: 'in/a',
  });
  const url = 'jdbc:hive2://h/d;principal=hive/_HOST@R';
  expect(sourceOf(jdbc(url, `use_kerberos = true, ${OWN}`))?.connection).toMatchObject({
    principal: 'hive/_HOST@R',
    ...account,
  });
  expect(sourceOf(jdbc(url, OWN))?.connection).not.toHaveProperty('keytab_file');
  expect(refusal(() => converted(jdbc('jdbc:mysql://h/d', `use_kerberos = true, ${OWN}`)))).toMatch(
    /only a jdbc:hive2/,
  );
});

test("Spark's account serves Hive and Impala", () => {
  const sites: (Site | undefined)[] = [];
  const hive = v1({ spark: SPARK, input: 'hive { pre_sql = "select * from d.t", table_name = t }' });
  const { notes } = converted(hive, { resolver: { hive: (_, site) => void sites.push(site) } });
  expect(sites[0]?.kerberos).toEqual(account);
  expect(notes.map(({ message }) => message).join()).toContain('needs the Kerberos account etl@R');
  const impala =
    'jdbc { url = "jdbc:impala://h/dw;AuthMech=1;KrbRealm=R;KrbHostFQDN=lb", table = t, result_table_name = t }';
  expect(sourceOf(v1({ spark: SPARK, input: impala }))?.connection).toMatchObject({
    auth: 'kerberos',
    principal: 'impala/lb',
    ...account,
  });
});
