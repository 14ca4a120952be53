import type { Limits } from '@tidegate/engine/contract';
import { messageOf, TidegateError } from '@tidegate/job';
import { serviceOf } from '../../kerberos/options.ts';
import type { SignIn } from '../../kerberos/sign-in.ts';
import { addressOf, type HiveConnection, hostnameOf, serverOf, userOf } from '../connection.ts';
import { ProtocolError, type Struct } from './thrift.ts';

export interface Transport {
  /** Sends a call and returns its reply. One at a time. Fails after `silenceMs` without a byte. */
  exchange(call: Buffer, silenceMs: number): Promise<Struct>;
  /** Another way to the same server, for a call that must not wait for the current one. */
  twin(): Transport;
  /** Fails the current call too. */
  close(): void;
}

/** For the TCP, TLS and SASL handshakes. */
export function handshakeMs(connection: HiveConnection): number {
  return Math.min(connection.timeout, 20) * 1000;
}

export class Silence extends Error {
  constructor(ms: number) {
    super(`no answer within ${ms / 1000} s`);
  }
}

export const NEEDS_KERBEROS =
  "Set `auth` to kerberos or give the server's `principal`, and name the account in kerberos_principal with its keytab.";

export function kerberosSignIn(connection: HiveConnection, limits: Limits | undefined, signal: AbortSignal): SignIn {
  const { principal = connection.product ? 'impala/_HOST' : 'hive/_HOST', host } = connection;
  const service = serviceOf(principal, hostnameOf(host));
  return { server: serverOf(connection), service, account: connection, limits, signal };
}

export function signInRefused(connection: HiveConnection): TidegateError {
  // Over HTTP, Hive does not say that it wanted a ticket.
  const orKerberos = connection.transport === 'http' ? ` Or the server requires Kerberos. ${NEEDS_KERBEROS}` : '';
  return new TidegateError(
    'access_denied',
    `${serverOf(connection)} refused the user "${userOf(connection)}" or its password.`,
    {
      hint: `Check user and password in the connection. In a URL, special characters must be %-encoded.${orKerberos}`,
    },
  );
}

function otherModes({ transport, auth, tls }: HiveConnection): string {
  return [
    transport === 'http' ? 'transport=binary' : 'transport=http',
    ...(transport === 'http' ? [] : [auth === 'nosasl' ? 'auth=plain' : 'auth=nosasl']),
    `tls=${!tls}`,
  ].join(' or ');
}

/** `established` is whether this peer has already answered as a HiveServer2. */
export function connectionError(connection: HiveConnection, error: unknown, established: boolean): TidegateError {
  if (error instanceof TidegateError) return error;
  const address = addressOf(connection);
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  const reason =
    code.startsWith('ERR_SSL') || code === 'EPROTO' ? 'the TLS handshake failed' : messageOf(error) || code;
  const fail = (message: string, hint: string, transient: boolean): TidegateError =>
    new TidegateError('connection_failed', message, { hint, transient, cause: error });
  if (established) {
    const hint =
      error instanceof Silence
        ? 'If the server is only slow, raise `timeout` (seconds) in the connection.'
        : 'Check that the server is healthy, then run the job again.';
    return fail(`Lost the connection to ${serverOf(connection)}: ${reason}.`, hint, !(error instanceof ProtocolError));
  }
  if (/CERT|SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code)) {
    return fail(
      `The certificate of ${serverOf(connection)} is not trusted: ${reason}.`,
      'Name the PEM file of its authority in ca_file, and use the host name that the certificate states.',
      false,
    );
  }
  if (/^E(CONNREFUSED|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH|TIMEDOUT)$/.test(code)) {
    return fail(
      `Cannot connect to ${serverOf(connection)}: ${reason}.`,
      connection.product
        ? 'Check host and port (usually 21050, or 28000 with transport=http) and that the coordinator is running.'
        : 'Check host and port (usually 10000, or 10001 with transport=http) and that HiveServer2 is running.',
      code !== 'ENOTFOUND',
    );
  }
  return fail(
    `${address} did not answer as a HiveServer2 with the ${connection.transport} transport: ${reason}.`,
    `Check that this is HiveServer2's port, not the metastore's or a web page's. The server may need ${otherModes(connection)}.`,
    error instanceof Silence,
  );
}
