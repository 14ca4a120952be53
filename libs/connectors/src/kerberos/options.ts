import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import { MAX_KEYTAB_BYTES, principalIn } from './keytab.ts';

/** Who signs in. Refine them with `checkAccount`. */
export const accountOptions = {
  kerberos_principal: z
    .string()
    .regex(/^[^\s\0@\\]{1,255}(@[\w.-]{1,255})?$/, 'expected a name such as etl@EXAMPLE.COM')
    .optional()
    .describe('Kerberos: the account that signs in, such as etl@EXAMPLE.COM.'),
  keytab: z
    .string()
    .max(MAX_KEYTAB_BYTES * 2)
    .regex(/^[A-Za-z\d+/=\s]*$/, 'expected the keytab in base64; a path belongs in keytab_file')
    .optional()
    .describe("Kerberos: the account's keytab. In a job file or the API, it is written in base64."),
  keytab_file: z
    .string()
    .min(1)
    .optional()
    .describe('Kerberos, in a job file only: the path of the keytab, in place of `keytab`.'),
  krb5_file: z.string().min(1).optional().describe('Kerberos, in a job file only: the krb5.conf to use.'),
};

export type KerberosAccount = z.output<z.ZodObject<typeof accountOptions>>;

/** A server's own principal, as a JDBC URL writes it. */
export const servicePrincipalSchema = z
  .string()
  .regex(/^[\w.-]+\/[\w.-]+(@[\w.-]+)?$/, 'expected a name such as hive/_HOST@EXAMPLE.COM')
  .optional()
  .describe("Kerberos: the server's own principal, as in a JDBC URL. Giving it sets `auth` to `kerberos`.");

export const accountOf = ({
  kerberos_principal,
  keytab,
  keytab_file,
  krb5_file,
}: KerberosAccount): KerberosAccount => ({
  kerberos_principal,
  keytab,
  keytab_file,
  krb5_file,
});

export const hasKeytab = ({ keytab, keytab_file }: KerberosAccount): boolean => Boolean(keytab || keytab_file);

export function checkAccount(account: KerberosAccount, context: z.RefinementCtx): void {
  const { kerberos_principal, keytab, keytab_file } = account;
  const refuse = (option: keyof KerberosAccount, message: string): void =>
    context.addIssue({ code: 'custom', path: [option], message, input: undefined });
  if (keytab && keytab_file) return refuse('keytab_file', 'give either this or `keytab`');
  if (kerberos_principal === undefined) {
    if (hasKeytab(account)) refuse('kerberos_principal', 'a keytab needs it: name the account, as `klist -k` does');
    return;
  }
  try {
    if (keytab) principalIn(Buffer.from(keytab, 'base64'), kerberos_principal);
  } catch (error) {
    if (!(error instanceof TidegateError)) throw error;
    refuse('keytab', `${error.message} ${error.hint}`);
  }
}

/** The service as GSSAPI names it. `_HOST` is the host that is being called, and krb5.conf tells the realm. */
export function serviceOf(principal: string, host: string): string {
  const [service, instance = '_HOST'] = principal.split(/[/@]/);
  return `${service}@${instance === '_HOST' ? host.toLowerCase() : instance}`;
}
