import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import type { Limits } from '@tidegate/engine/contract';
import { ticketRefused } from '../kerberos/errors.ts';
import { type KerberosAccount, serviceOf } from '../kerberos/options.ts';
import { negotiateHeader, type SignIn } from '../kerberos/sign-in.ts';
import { guardAgent, isGuardRefusal } from '../shared/limits.ts';
import type { ChecksummedFile } from './hdfs-checksum.ts';
import { LendingAgent } from './lent-body.ts';
import { bodyOf, Unavailable } from './webhdfs-errors.ts';

export interface WebHdfsOptions {
  /** The HTTP address of each NameNode, as `host:port`. */
  nameNodes: string[];
  user: string;
  /** Who signs in, if a NameNode asks for Kerberos. */
  kerberos?: KerberosAccount;
  tls?: boolean;
  /** The certificates to trust, as PEM. */
  ca?: string;
  /** How long a server may stay silent. */
  idleMs?: number;
  limits?: Limits;
}

export interface Call {
  method: 'GET' | 'PUT' | 'DELETE';
  path: string;
  query: Record<string, string>;
  signal?: AbortSignal;
  /** A local file, for the DataNode that the NameNode names. */
  body?: { file: ChecksummedFile; bytes: number };
}

/** Sends single requests, and follows no redirect. */
export interface WebHdfsSender {
  /** Without the call's body. */
  toNameNode: (nameNode: string, call: Call) => Promise<IncomingMessage>;
  /** To where that NameNode has redirected the call. */
  toRedirect: (nameNode: string, url: URL, call: Call) => Promise<IncomingMessage>;
  /** Whom that NameNode takes the calls to be from. */
  userAt: (nameNode: string) => string;
}

/** Far less than a token's life, which is a day by default. */
const TOKEN_REUSE_MS = 600_000;

/** A failure becomes the request's error. */
async function sendBody(request: ClientRequest, file: ChecksummedFile): Promise<void> {
  // A write that waits for a socket is never answered if none comes.
  const closed = new Promise<void>((resolve) => request.once('close', resolve));
  try {
    await file.sendTo(async (bytes) => {
      if (request.destroyed) throw new Error('the connection closed');
      await Promise.race([closed, new Promise((resolve) => request.write(bytes, resolve))]);
    });
    request.end();
  } catch (error) {
    request.destroy(error as Error);
  }
}

export function webHdfsSender(options: WebHdfsOptions): WebHdfsSender {
  const { user, kerberos: account = {}, tls = false, ca, idleMs = 60_000, limits } = options;
  const originOf = (nameNode: string): URL => new URL(`${tls ? 'https' : 'http'}://${nameNode}`);
  /** The NameNodes that have asked for Kerberos. No other server is sent a token. */
  const kerberized = new Set<string>();
  /** By NameNode. It would otherwise issue one for every read and write, and hold each until it expires. */
  const delegations = new Map<string, { token: string; until: number }>();
  let agent: http.Agent | undefined;

  function signInAt(nameNode: string, { signal }: Call): SignIn {
    const service = serviceOf('HTTP/_HOST', originOf(nameNode).hostname);
    return { server: `WebHDFS at ${nameNode}`, service, account, limits, signal };
  }

  async function send(url: URL, call: Call, signIn?: SignIn): Promise<IncomingMessage> {
    const client = tls ? await import('node:https') : http;
    agent ??= guardAgent(
      tls ? new client.Agent({ keepAlive: true, ca }) : new LendingAgent({ keepAlive: true }),
      limits,
    );
    const headers = signIn && { authorization: await negotiateHeader(signIn) };
    return new Promise((resolve, reject) => {
      let response: IncomingMessage | undefined;
      const request = client.request(url, {
        method: call.method,
        headers,
        agent,
        signal: call.signal,
        timeout: idleMs,
      });
      request.on('response', (message) => resolve((response = message)));
      request.on('timeout', () => (response ?? request).destroy(new Error(`no answer for ${idleMs / 1000} s`)));
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close a kept connection just as it is reused. Every call here is safe to repeat.
        if (!response && request.reusedSocket && error.code === 'ECONNRESET') resolve(send(url, call, signIn));
        else reject(isGuardRefusal(error) ? error : new Unavailable(error.message || error.code));
      });
      if (!call.body) return void request.end();
      request.setHeader('content-type', 'application/octet-stream').setHeader('content-length', call.body.bytes);
      void sendBody(request, call.body.file);
    });
  }

  async function toNameNode(nameNode: string, call: Call): Promise<IncomingMessage> {
    const signIn = kerberized.has(nameNode) ? signInAt(nameNode, call) : undefined;
    const url = new URL(
      `${originOf(nameNode).origin}/webhdfs/v1${call.path.split('/').map(encodeURIComponent).join('/')}`,
    );
    url.search = new URLSearchParams({ ...call.query, ...(!signIn && { 'user.name': user }) }).toString();
    const kept = delegations.get(nameNode);
    const reusesToken = kept && kept.until > Date.now() && ['OPEN', 'CREATE'].includes(call.query['op'] ?? '');
    if (reusesToken) url.searchParams.set('delegation', kept.token);
    const response = await send(url, { ...call, body: undefined }, signIn);
    const { statusCode, headers } = response;
    if (reusesToken && (statusCode === 401 || statusCode === 403)) {
      await bodyOf(response);
      delegations.delete(nameNode);
      return toNameNode(nameNode, call);
    }
    if (signIn) {
      // HDFS's own refusals are JSON. Those of the filter in front of it are web pages.
      const isRefused = statusCode === 401 || (statusCode === 403 && !headers['content-type']?.includes('json'));
      if (isRefused) throw ticketRefused(signIn, await bodyOf(response));
    } else if (statusCode === 401 && /\bNegotiate\b/i.test(headers['www-authenticate'] ?? '')) {
      await bodyOf(response);
      kerberized.add(nameNode);
      return toNameNode(nameNode, call);
    }
    return response;
  }

  return {
    toNameNode,
    toRedirect(nameNode, url, call) {
      // A DataNode takes the delegation token in the URL. A gateway redirects to itself, and asks for Kerberos again.
      const isGateway = kerberized.has(nameNode) && url.origin === originOf(nameNode).origin;
      const token = isGateway ? null : url.searchParams.get('delegation');
      if (token && token !== delegations.get(nameNode)?.token)
        delegations.set(nameNode, { token, until: Date.now() + TOKEN_REUSE_MS });
      return send(url, call, isGateway ? signInAt(nameNode, call) : undefined);
    },
    userAt: (nameNode) => (kerberized.has(nameNode) ? (account.kerberos_principal ?? 'the Kerberos user') : user),
  };
}
