import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connectHive } from '@tidegate/connectors/hive-client';
import { labRealm, labUrl } from '@tidegate/lab';
import { webHdfsStore } from '../../../libs/connectors/src/files/webhdfs-store.ts';
import { connectionSchema } from '../../../libs/connectors/src/hive/connection.ts';

export const realm = await labRealm();
/** No test may see the tickets of whoever runs it. */
export const ENV = { ...realm.env, KRB5CCNAME: 'FILE:/nonexistent', KRB5_CLIENT_KTNAME: 'FILE:/nonexistent' };
Object.assign(process.env, ENV);

export const unique = (start: string) => `${start}_${randomBytes(4).toString('hex')}`;

export async function newAccount(...flags: string[]) {
  const name = unique('u');
  const file = await realm.addPrincipal(name, ...flags);
  return { name, file, account: { kerberos_principal: `${name}@${realm.name}`, keytab: readFileSync(file, 'base64') } };
}

/** The connection to one of the lab's Hive servers, with no account. */
export async function hiveFields(name: string) {
  const { kerberos_principal: _, keytab_file: _file, ...fields } = connectionSchema.parse(await labUrl(name));
  return fields;
}

/** The standby comes first. */
export const nameNodes = async () => (await labUrl('hdfs-kerberos')).replace('webhdfs://', '').split(',');

export const storeOf = async (kerberos: object, more: object = {}) =>
  webHdfsStore({ nameNodes: await nameNodes(), user: 'nobody', kerberos, ...more }, new AbortController().signal);

/** Hive's answer to `etl`. */
export async function askHive(...statements: string[]) {
  const hive = await connectHive(await labUrl('hive-kerberos'));
  try {
    let rows: (string | null)[][] = [];
    for (const statement of statements) rows = await hive.query(statement);
    return rows.map((row) => row.join('|')).toSorted();
  } finally {
    await hive.close();
  }
}

/** Who owns a path, as Hadoop's own client in Hive sees it. */
export const ownerOf = async (path: string) => (await askHive(`dfs -stat %u hdfs://lab${path}`)).join();
