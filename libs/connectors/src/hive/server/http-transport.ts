import http from 'node:http';
import https from 'node:https';
import type { Limits } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { ticketRefused } from '../../kerberos/errors.ts';
import { negotiateHeader, type SignIn } from '../../kerberos/sign-in.ts';
import { guardAgent, readAuthorities } from '../../shared/limits.ts';
import { addressOf, type HiveConnection, hostnameOf, portOf, serverOf, userOf } from '../connection.ts';
import { ProtocolError, ReplyDecoder, type Struct } from './thrift.ts';
import { handshakeMs, kerberosSignIn, NEEDS_KERBEROS, signInRefused, Silence, type Transport } from './transport.ts';

/** A POST for each call. Cookies spare the server an LDAP look-up per call and keep a balancer on one server. */
export class HttpTransport implements Transport {
  readonly #connection: HiveConnection;
  readonly #limits: Limits | undefined;
  readonly #cookies: Map<string, string>;
  readonly #closed = new AbortController();
  readonly #kerberos: SignIn | undefined;
  #agent?: http.Agent;

  constructor(connection: HiveConnection, limits: Limits | undefined, cookies = new Map<string, string>()) {
    this.#connection = connection;
    this.#limits = limits;
    this.#cookies = cookies;
    this.#kerberos =
      connection.auth === 'kerberos' ? kerberosSignIn(connection, limits, this.#closed.signal) : undefined;
  }

  async exchange(call: Buffer, silenceMs: number): Promise<Struct> {
    const response = await this.#post(call, silenceMs);
    for (const cookie of response.headers['set-cookie'] ?? []) {
      const [pair = ''] = cookie.split(';');
      this.#cookies.set(pair.split('=')[0] ?? '', pair);
    }
    if (response.statusCode !== 200) {
      response.destroy();
      throw this.#statusError(response);
    }
    const decoder = new ReplyDecoder();
    let reply: Struct | undefined;
    for await (const chunk of response as AsyncIterable<Buffer>) reply ??= decoder.push(chunk);
    if (!reply) throw new ProtocolError('the reply is incomplete');
    return reply;
  }

  twin(): Transport {
    return new HttpTransport(this.#connection, this.#limits, this.#cookies);
  }

  close(): void {
    this.#closed.abort();
    this.#agent?.destroy();
  }

  async #post(call: Buffer, silenceMs: number): Promise<http.IncomingMessage> {
    const connection = this.#connection;
    // Idle sockets are dropped early: a call that meets one which the server has just closed cannot be repeated.
    const pooling = { keepAlive: true, timeout: 2000 };
    this.#agent ??= guardAgent(
      connection.tls
        ? new https.Agent({ ...pooling, ca: await readAuthorities(connection, this.#limits) })
        : new http.Agent(pooling),
      this.#limits,
    );
    // Each call has a token of its own, so none fails on a cookie that has expired.
    const authorization = this.#kerberos && (await negotiateHeader(this.#kerberos));
    const request = (connection.tls ? https : http).request({
      method: 'POST',
      host: hostnameOf(connection.host),
      port: portOf(connection),
      path: `/${encodeURI(connection.http_path.replace(/^\//, ''))}`,
      auth: authorization ? undefined : `${userOf(connection)}:${connection.password || 'anonymous'}`,
      agent: this.#agent,
      signal: this.#closed.signal,
      timeout: handshakeMs(connection),
      headers: {
        'content-type': 'application/x-thrift',
        'content-length': call.length,
        'x-xsrf-header': 'true',
        'x-csrf-token': 'true',
        ...(authorization && { authorization }),
        ...(this.#cookies.size > 0 && { cookie: [...this.#cookies.values()].join('; ') }),
      },
    });
    return new Promise((resolve, reject) => {
      let response: http.IncomingMessage | undefined;
      request
        // Takes over from the handshake's limit once connected.
        .setTimeout(silenceMs, () => (response ?? request).destroy(new Silence(request.socket?.timeout ?? silenceMs)))
        .on('response', (received) => resolve((response = received)))
        .on('error', reject)
        .end(call);
    });
  }

  #refusal(challenge = ''): Error {
    if (this.#kerberos) return ticketRefused(this.#kerberos, '');
    if (this.#connection.password || !/\bNegotiate\b/i.test(challenge)) return signInRefused(this.#connection);
    return new TidegateError('access_denied', `${serverOf(this.#connection)} requires Kerberos.`, {
      hint: NEEDS_KERBEROS,
    });
  }

  #statusError({ statusCode: status = 0, headers }: http.IncomingMessage): Error {
    if (status === 401 || status === 403) return this.#refusal(headers['www-authenticate']);
    return new TidegateError(
      'connection_failed',
      `${addressOf(this.#connection)} answered HTTP ${status} at /${this.#connection.http_path}.`,
      {
        hint:
          status >= 500
            ? 'Check that HiveServer2 is healthy.'
            : 'Check the port, and set http_path to the value of hive.server2.thrift.http.path.',
        transient: status > 500,
      },
    );
  }
}
