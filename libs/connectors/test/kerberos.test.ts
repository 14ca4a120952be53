import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileConnectionSchema } from '../src/files/connection.ts';
import { refusal } from '../src/files/webhdfs-errors.ts';
import { connectionSchema, userOf } from '../src/hive/connection.ts';
import { setupFor } from '../src/kerberos/credentials.ts';
import { principalIn, principalsIn } from '../src/kerberos/keytab.ts';
import { serviceOf } from '../src/kerberos/options.ts';

function number(value: number, bytes: number) {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
}
const counted = (text: string) => Buffer.concat([number(Buffer.byteLength(text), 2), Buffer.from(text)]);

/** A number stands for a hole of that size. */
function keytabOf(...entries: (string | number)[]) {
  const records = entries.map((entry) => {
    if (typeof entry === 'number') return [number(-entry, 4), Buffer.alloc(entry)];
    const [name = '', realm = ''] = entry.split('@');
    const parts = name.split('/');
    const body = Buffer.concat([number(parts.length, 2), ...[realm, ...parts].map(counted), Buffer.alloc(45, 1)]);
    return [number(body.length, 4), body];
  });
  return Buffer.concat([Buffer.of(5, 2), ...records.flat()]);
}

const keytab = keytabOf('etl@R').toString('base64');
const allowAll = {
  checkAddress() {},
  checkPath() {},
  session: async () => async () => {},
  spareSession: async () => undefined,
};

test('lists the principals of a keytab, and takes no other bytes for one', () => {
  const principal = fc.stringMatching(/^[a-z数]{1,8}(\/[a-z.]{1,12})?@[A-Z.]{1,10}$/);
  const entries = fc.array(fc.oneof(principal, fc.integer({ min: 1, max: 40 })), { minLength: 1 });
  fc.assert(
    fc.property(entries, fc.uint8Array(), (listed, junk) => {
      const whole = keytabOf(...listed);
      expect(principalsIn(whole)).toEqual([...new Set(listed.filter((entry) => typeof entry === 'string'))]);
      expect(principalsIn(whole.subarray(0, -1))).toBeUndefined();
      expect(() => principalsIn(Buffer.concat([whole, junk]))).not.toThrow();
    }),
    { seed: 88 },
  );
});

test('completes a principal with its realm, unless there are two', () => {
  expect(principalIn(keytabOf('etl/h@A', 'etl@B'), 'etl')).toBe('etl@B');
  expect(() => principalIn(keytabOf('etl@A', 'etl@B'), 'etl')).toThrow('several realms');
});

test("reads a JDBC URL's principal, and names the account as Hadoop does", () => {
  const connection = connectionSchema.parse('jdbc:hive2://H/db;principal=hive/_HOST@R;kerberos_principal=etl/h@R');
  expect([connection.auth, userOf(connection)]).toEqual(['kerberos', 'etl']);
  expect([serviceOf('hive/_HOST@R', 'H'), serviceOf('hive/lb@R', 'H')]).toEqual(['hive@h', 'hive@lb']);
});

test.each([
  [{ keytab }, /a keytab needs it/],
  [{ keytab, kerberos_principal: 'other@R' }, /no key for other@R.*etl@R/],
  [{ keytab: btoa('text'), kerberos_principal: 'etl' }, /another kind of file/],
  [{ keytab: '/etc/etl.keytab', kerberos_principal: 'etl' }, /a path belongs in keytab_file/],
  [{ keytab, keytab_file: '/k', kerberos_principal: 'etl' }, /either/],
])('refuses the account %#', (account, message) => {
  expect(() => connectionSchema.parse({ host: 'h', ...account })).toThrow(message);
  expect(() => fileConnectionSchema.parse({ root: 'webhdfs://h:1/', ...account })).toThrow(message);
});

test("gives a datasource neither the machine's tickets nor its files", async () => {
  expect(await setupFor({ kerberos_principal: 'etl' }, allowAll)).toBeUndefined();
  for (const file of [{ keytab_file: '/k' }, { keytab, krb5_file: '/k' }])
    await expect(setupFor({ kerberos_principal: 'etl', ...file }, allowAll)).rejects.toThrow('cannot have');
});

test('keeps delegation tokens out of errors', () => {
  const message = 'bad http://dn:1/f?delegation=SECRET and /webhdfs/v1/f?op=OPEN&delegation=SECRET&offset=0';
  const body = JSON.stringify({ RemoteException: { exception: 'IOException', message } });
  expect(refusal(500, body, '/f', 'etl').message).toBe('HDFS failed on /f: bad (a URL) and (a URL)');
});
