import type { Options } from '../convert/options.ts';
import { read, type Rules } from '../convert/rules.ts';
import type { KerberosAccount } from '../types.ts';

export const KERBEROS: Rules = {
  kerberos_principal: read('connection', { how: 'The account, for [Kerberos](kerberos.md).' }),
  kerberos_keytab_path: read('connection', { how: 'Becomes `keytab_file`.' }),
  krb5_path: read('connection', { how: 'Becomes `krb5_file`, if there is a keytab.' }),
};

/** The account that these two options name. Each needs the other. */
export function kerberosAccount(options: Options, principal: string, keytab: string): KerberosAccount | undefined {
  const [kerberos_principal, keytab_file] = [options.fixed(principal), options.fixed(keytab)];
  if (!kerberos_principal && !keytab_file) return undefined;
  return {
    kerberos_principal: kerberos_principal || options.missing(principal),
    keytab_file: keytab_file || options.missing(keytab),
  };
}

/** A step's own account. */
export function ownAccount(options: Options): KerberosAccount | undefined {
  const account = kerberosAccount(options, 'kerberos_principal', 'kerberos_keytab_path');
  const krb5_file = options.fixed('krb5_path');
  return account && { ...account, ...(krb5_file && { krb5_file }) };
}

/** For a step whose server is not known yet, so that no connection holds its account. */
export function noteUnplaced(options: Options, account: KerberosAccount | undefined): void {
  if (account)
    options.note(
      'kerberos_principal',
      `Its connection needs the Kerberos account ${account.kerberos_principal} and its keytab.`,
    );
}
