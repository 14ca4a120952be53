import { TidegateError, type ErrorCode } from '@tidegate/job';
import type { Messages, Status } from './messages.ts';

/** What to do before the next try: only wait, turn to another server, or fetch a new token. */
type Remedy = 'wait' | 'move' | 'token';

/** A failure that may pass. It leaves the client only as a `TidegateError`, once the time is up. */
export class Setback extends Error {
  readonly remedy: Remedy;

  constructor(remedy: Remedy, message: string) {
    super(message);
    this.remedy = remedy;
  }
}

export class TableExists extends TidegateError {}

export const STATUS = {
  notFound: 1,
  alreadyPresent: 6,
  illegalState: 9,
  notAuthorized: 10,
  aborted: 11,
  unavailable: 13,
  timedOut: 14,
  immutable: 20,
};
const RPC = { noSuchMethod: 2, noSuchService: 3, tooBusy: 4, stale: 6, unavailable: 7, shuttingDown: 11, denied: 15 };
const BAD_TOKEN = 17;
const MASTER = { noSuchTable: 3, tableExists: 4, starting: 6, notLeader: 7, tabletNotRunning: 9 };
const TABLET = {
  badSchema: 2,
  otherSchema: 5,
  notFound: 6,
  scannerExpired: 7,
  notRunning: 12,
  badSnapshot: 13,
  badSequence: 14,
  notLeader: 15,
  throttled: 19,
  failed: 20,
};

type Fault = NonNullable<Messages['Answer']['error']>;

const MAX_MESSAGE = 500;
const MEND = 'Mend what the message names.';

export const statusText = ({ code, message }: Status): string => message?.slice(0, MAX_MESSAGE) || `status ${code}`;

export const outOfTime = (goal: string, last: Setback): TidegateError =>
  new TidegateError('connection_failed', `Kudu: could not ${goal} (${last.message}).`, {
    hint: "Check that the masters and tablet servers are up and in reach, or raise the connection's timeout.",
    transient: true,
  });

export const securedCluster = (address: string, demand: 'authentication' | 'encryption'): TidegateError =>
  new TidegateError('unsupported', `Kudu at ${address} demands ${demand}, which is not supported.`, {
    hint: 'Tidegate has no Kerberos or TLS for Kudu. It needs --rpc_authentication and --rpc_encryption to be optional, and this machine within --trusted_subnets.',
  });

const denied = (message: string): TidegateError =>
  new TidegateError('access_denied', `Kudu: ${message}`, {
    hint: "Check the connection's user, and its rights in the cluster's --user_acl or in Ranger.",
  });

/** Of a call that did not reach its method. */
export function rpcError({ code, message }: Messages['RpcFault'], address: string, failure: ErrorCode): Error {
  const text = `${address}: ${message.slice(0, MAX_MESSAGE)}`;
  if (code !== BAD_TOKEN && message.startsWith('Not authorized')) return denied(text);
  switch (code) {
    case RPC.tooBusy:
      return new Setback('wait', text);
    case RPC.unavailable:
    case RPC.shuttingDown:
      return new Setback('move', text);
    case BAD_TOKEN:
      return new Setback('token', text);
    case RPC.denied:
      return denied(text);
    case RPC.stale:
      return new TidegateError(failure, `Kudu no longer knows whether it took a write (${text}).`, {
        hint: 'Run the job again.',
        transient: true,
      });
    case RPC.noSuchMethod:
    case RPC.noSuchService:
      return new TidegateError('unsupported', `Kudu at ${text}`, {
        hint: 'Check that the connection names the masters, and not tablet servers, of a recent Kudu.',
      });
    default:
      return new TidegateError(failure, `Kudu at ${text}`, { hint: MEND });
  }
}

export function masterError({ code, status }: Fault, failure: ErrorCode): Error {
  const text = statusText(status);
  if (code === MASTER.notLeader || code === MASTER.starting) return new Setback('move', text);
  if (code === MASTER.tabletNotRunning || status.code === STATUS.unavailable) return new Setback('wait', text);
  if (status.code === STATUS.notAuthorized) return denied(text);
  if (code === MASTER.noSuchTable)
    return new TidegateError('not_found', `Kudu: ${text}`, { hint: 'Check whether the table was dropped.' });
  return new (code === MASTER.tableExists ? TableExists : TidegateError)(failure, `Kudu: ${text}`, { hint: MEND });
}

const ELSEWHERE = [TABLET.notFound, TABLET.notRunning, TABLET.notLeader, TABLET.failed];
/** What a replica says when it loses the lead under a write, or lags behind a snapshot. */
const UNSETTLED = [STATUS.illegalState, STATUS.aborted, STATUS.unavailable, STATUS.timedOut];

export function tabletError({ code, status }: Fault, address: string, failure: ErrorCode): Error {
  const text = `${address}: ${statusText(status)}`;
  if (ELSEWHERE.includes(code)) return new Setback('move', text);
  if (code === TABLET.scannerExpired || code === TABLET.badSequence) return new Setback('wait', text);
  if (code === TABLET.throttled || UNSETTLED.includes(status.code)) return new Setback('move', text);
  if (status.code === STATUS.notAuthorized) return denied(text);
  if (code === TABLET.badSnapshot) {
    return new TidegateError(failure, `Kudu cannot read at the run's snapshot (${text}).`, {
      hint: "Run the job again. If it runs for longer than --tablet_history_max_age_sec, raise that or the table's kudu.table.history_max_age_sec.",
    });
  }
  const isAltered = code === TABLET.badSchema || code === TABLET.otherSchema;
  return new TidegateError(failure, `Kudu at ${text}`, {
    hint: isAltered ? 'If the table was altered meanwhile, run the job again.' : MEND,
  });
}
