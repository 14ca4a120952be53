import { type ErrorCode, TidegateError } from '@tidegate/job';
import { GssError, HelperLost, NotInstalled } from './helper.ts';
import { hasKeytab, type KerberosAccount } from './options.ts';

/** Who signs in to what. */
export interface Attempt {
  /** Such as `Hive at host:10000`. */
  server: string;
  /** As `serviceOf` gives it. */
  service: string;
  account: KerberosAccount;
}

/** An account was given and does not work. That is no reason to try a slower way. */
export class SignInFailed extends TidegateError {}

/** The server requires Kerberos, and nothing says who should sign in. */
export class NoAccount extends TidegateError {}

const GIVE_ACCOUNT = 'Give the connection kerberos_principal and a keytab';
const INSTALL =
  'Install it beside Tidegate: `npm install -g kerberos@7.0.0`, or without -g in the project that has Tidegate. It needs libgssapi-krb5-2, and to compile, g++, make, python3 and libkrb5-dev. See docs/kerberos.md.';
const NO_TICKET = /No Kerberos credentials|cannot find mechanisms|in cache collection|expired|No credentials cache/i;

/** In the words of MIT's library, and of Java's on a server. */
const CAUSES: readonly (readonly [RegExp, ErrorCode, hint: string])[] = [
  [/Clock skew|not yet valid/i, 'access_denied', 'Set the clocks of this machine, the KDC and the server by NTP.'],
  [
    /Cannot contact any KDC|Cannot resolve network address for KDC|service is not available/i,
    'connection_failed',
    'Check that the KDC which krb5.conf names is up, and that its port (usually 88) is open to this machine.',
  ],
  [
    /Cannot find KDC|configuration file/i,
    'bad_usage',
    'List the realm, with its `kdc`, in /etc/krb5.conf or the file that KRB5_CONFIG names. Realms are usually upper case.',
  ],
  [
    /Client .*not found in Kerberos database/i,
    'access_denied',
    "The KDC does not know this account. Check kerberos_principal with the realm's administrator.",
  ],
  [
    /Server .*not found in Kerberos database/i,
    'access_denied',
    "Connect by the full host name that the server's principal has, or state that in `principal`. For a server in another realm, map its host under [domain_realm] in krb5.conf.",
  ],
  [
    /Preauthentication failed|Password incorrect|integrity check failed|no suitable keys|Key table entry not found/i,
    'access_denied',
    "The keytab's keys are not those that the KDC has. Export it again; each export outdates the last.",
  ],
  [/Ticket expired|credential has expired/i, 'connection_failed', 'Run the job again, which gets a new ticket.'],
  [/revoked|expired/i, 'access_denied', "The account is locked or has expired. Ask the realm's administrator."],
];

const oneLine = (text: string): string => text.replaceAll(/\s+/g, ' ').trim().replace(/\.$/, '').slice(0, 300);
const who = ({ account }: Attempt): string => account.kerberos_principal ?? 'the current user';

export const noKeytab = ({ server }: Attempt): TidegateError =>
  new NoAccount('access_denied', `${server} requires Kerberos, and the datasource has no keytab.`, {
    hint: `${GIVE_ACCOUNT}.`,
  });

const noTicket = ({ server }: Attempt, lack: string, hint: string): TidegateError =>
  new NoAccount('access_denied', `${server} requires Kerberos, and ${lack}.`, { hint });

/** Words a failure on this side: of the helper, the library or the KDC. */
export function explain(error: unknown, attempt: Attempt): unknown {
  const failed = (code: ErrorCode, reason: string, hint: string): SignInFailed =>
    new SignInFailed(code, `Kerberos cannot sign in to ${attempt.server} as ${who(attempt)}: ${reason}.`, {
      hint,
      transient: code === 'connection_failed',
    });
  if (error instanceof HelperLost)
    return failed('connection_failed', error.message, 'Check the KDC, and run the job again.');
  if (error instanceof NotInstalled) {
    const state = error.message.startsWith("Cannot find module 'kerberos'")
      ? 'is not installed'
      : error.message.includes("kerberos.node'")
        ? 'is not built'
        : `does not load (${oneLine(error.message)})`;
    const lack = `the optional package "kerberos" ${state}`;
    return hasKeytab(attempt.account)
      ? failed('unsupported', lack, INSTALL)
      : noTicket(attempt, lack, `${INSTALL} Then run kinit, or give the connection a keytab.`);
  }
  if (!(error instanceof GssError)) return error;
  // The first part is GSSAPI's general wording.
  const reason = oneLine(error.message.replace(/^[^:]*: (?=\S)/, ''));
  if (!hasKeytab(attempt.account) && NO_TICKET.test(reason))
    return noTicket(attempt, 'there is no keytab and no valid ticket', `${GIVE_ACCOUNT} (keytab_file), or run kinit.`);
  const [, code = 'access_denied', hint = 'Try the same account with `kinit -kt`.'] =
    CAUSES.find(([pattern]) => pattern.test(reason)) ?? [];
  return failed(code, reason, hint);
}

/** The server refused a ticket. `said` is its own text, which may be a web page. */
export function ticketRefused(attempt: Attempt, said: string): SignInFailed {
  const reason = /Mechanism level: ([^<)]+)|(GSS initiate failed)/.exec(said)?.slice(1).find(Boolean);
  const because = reason === undefined ? '' : `: ${oneLine(reason.replace(/ \(\d+$/, ''))}`;
  return new SignInFailed(
    'access_denied',
    `${attempt.server} refused the Kerberos ticket of ${who(attempt)}${because}.`,
    {
      hint: `Check that the server's principal is ${attempt.service.replace('@', '/')}, that its clock is within 5 minutes of the KDC's, and that it admits this account. Its log has the cause.`,
    },
  );
}
