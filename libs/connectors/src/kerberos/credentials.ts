import { createReadStream } from 'node:fs';
import { access } from 'node:fs/promises';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Limits } from '@tidegate/engine/contract';
import { messageOf, TidegateError } from '@tidegate/job';
import { helperFile, type HelperSetup } from './helper.ts';
import { MAX_KEYTAB_BYTES, principalIn } from './keytab.ts';
import type { KerberosAccount } from './options.ts';

/** A tenant chooses the realm, so DNS would let them choose the addresses that the library calls. */
const LISTED_KDCS_ONLY = Buffer.from('[libdefaults]\ndns_lookup_kdc = false\ndns_lookup_realm = false\n');
const FINDS_LIBRARIES = /^(NODE_PATH|LD_LIBRARY_PATH)$/;
const FINDS_TICKETS = /^(KRB5|GSS|HOME$)/;

const variables = (names: RegExp): Record<string, string> =>
  Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value = '']) => (names.test(name) ? [[name, value]] : [])),
  );

const unreadable =
  (option: string) =>
  (error: unknown): never => {
    throw new TidegateError('bad_job', `Cannot read ${option}: ${messageOf(error)}`, {
      hint: 'Name a file on the machine that runs the job, which its user may read.',
    });
  };

async function keytabOf({ keytab, keytab_file }: KerberosAccount): Promise<Buffer | undefined> {
  if (keytab) return Buffer.from(keytab, 'base64');
  if (keytab_file === undefined) return undefined;
  return buffer(createReadStream(keytab_file, { end: MAX_KEYTAB_BYTES })).catch(unreadable('keytab_file'));
}

async function settingsOf({ krb5_file }: KerberosAccount): Promise<string | undefined> {
  if (krb5_file === undefined) return process.env['KRB5_CONFIG'];
  await access(krb5_file).catch(unreadable('krb5_file'));
  return resolve(krb5_file);
}

/**
 * With a keytab, the helper sees that and nothing of this machine's tickets. Without one, the command uses its user's
 * own tickets, and a server's datasource, which has `limits`, gets none.
 */
export async function setupFor(account: KerberosAccount, limits: Limits | undefined): Promise<HelperSetup | undefined> {
  if (limits && (account.keytab_file ?? account.krb5_file) !== undefined)
    throw new TidegateError('bad_job', 'A datasource cannot have a keytab_file or a krb5_file.', {
      hint: "Give it the keytab itself. The operator's krb5.conf names the KDCs.",
    });
  const [settings, keytab] = [await settingsOf(account), await keytabOf(account)];
  const env = { ...variables(FINDS_LIBRARIES), ...(settings && { KRB5_CONFIG: settings }) };
  if (keytab === undefined)
    return limits
      ? undefined
      : { principal: account.kerberos_principal, env: { ...variables(FINDS_TICKETS), ...env }, files: [] };
  if (process.platform !== 'linux')
    throw new TidegateError('unsupported', 'A keytab can be used only on Linux.', {
      hint: 'Remove it from the connection, and run kinit first.',
    });
  return {
    principal: principalIn(keytab, account.kerberos_principal ?? ''),
    env: {
      ...env,
      // Of several files, the first that has a setting decides.
      ...(limits && { KRB5_CONFIG: `${helperFile(1)}:${settings || '/etc/krb5.conf'}` }),
      KRB5_CLIENT_KTNAME: `FILE:${helperFile(0)}`,
      KRB5_KTNAME: 'FILE:/dev/null',
      KRB5CCNAME: 'MEMORY:tidegate',
    },
    files: limits ? [keytab, LISTED_KDCS_ONLY] : [keytab],
  };
}
