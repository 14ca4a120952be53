import net from 'node:net';
import type { Limits } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { readAuthorities, socketGuard } from '../../shared/limits.ts';
import { type HiveConnection, hostnameOf, portOf, serverOf, userOf } from '../connection.ts';
import { int32, ProtocolError, ReplyDecoder, type Struct } from './thrift.ts';
import { handshakeMs, signInRefused, Silence, type Transport } from './transport.ts';

const SASL = { start: 1, ok: 2, bad: 3, error: 4, complete: 5 };
const MAX_SASL_MESSAGE_BYTES = 65_536;

/** The binary transport: Thrift over TCP or TLS, in SASL frames unless `auth` is `nosasl`. */
export class SocketTransport implements Transport {
  readonly #connection: HiveConnection;
  readonly #limits: Limits | undefined;
  #socket?: net.Socket;
  #chunks?: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);
  #closed = false;

  constructor(connection: HiveConnection, limits: Limits | undefined) {
    this.#connection = connection;
    this.#limits = limits;
  }

  async exchange(call: Buffer, silenceMs: number): Promise<Struct> {
    const socket = this.#socket ?? (await this.#open());
    const framed = this.#connection.auth !== 'nosasl';
    socket.setTimeout(silenceMs);
    socket.write(framed ? Buffer.concat([int32(call.length), call]) : call);
    const decoder = new ReplyDecoder();
    for (let left = framed ? 0 : Infinity; ;) {
      while (left === 0) left = (await this.#readExactly(4)).readUInt32BE();
      const chunk = await this.#readUpTo(left);
      left -= chunk.length;
      const reply = decoder.push(chunk);
      if (reply) {
        socket.setTimeout(0);
        return reply;
      }
    }
  }

  twin(): Transport {
    return new SocketTransport(this.#connection, this.#limits);
  }

  close(): void {
    this.#closed = true;
    this.#socket?.destroy();
  }

  async #open(): Promise<net.Socket> {
    const connection = this.#connection;
    const host = hostnameOf(connection.host);
    const port = portOf(connection);
    const address = { host, port, ...socketGuard(this.#limits, host, port) };
    const secure = connection.tls && {
      tls: await import('node:tls'),
      ca: await readAuthorities(connection, this.#limits),
    };
    if (this.#closed) throw new Error('the connection was closed');
    const socket = secure
      ? secure.tls.connect({ ...address, ca: secure.ca, servername: net.isIP(host) ? undefined : host })
      : net.connect(address);
    this.#socket = socket.setNoDelay(true).setKeepAlive(true, 30_000).setTimeout(handshakeMs(connection));
    socket.on('timeout', () => socket.destroy(new Silence(socket.timeout ?? 0)));
    // An error between calls is thrown by the next read.
    socket.on('error', () => {});
    this.#chunks = socket[Symbol.asyncIterator]();
    await new Promise((resolve, reject) => {
      socket
        .once(secure ? 'secureConnect' : 'connect', resolve)
        .once('close', () => reject(socket.errored ?? new Error('the connection was closed')));
    });
    if (connection.auth !== 'nosasl') await this.#signIn(socket);
    return socket;
  }

  async #signIn(socket: net.Socket): Promise<void> {
    const message = (status: number, text: string): Buffer[] => [
      Buffer.of(status),
      int32(Buffer.byteLength(text)),
      Buffer.from(text),
    ];
    // A server without authentication still refuses an empty password.
    const credentials = `\0${userOf(this.#connection)}\0${this.#connection.password || 'anonymous'}`;
    socket.write(Buffer.concat([...message(SASL.start, 'PLAIN'), ...message(SASL.ok, credentials)]));
    const header = await this.#readExactly(5);
    const [status, size] = [header.readUInt8(), header.readUInt32BE(1)];
    if (status < SASL.bad || status > SASL.complete || size > MAX_SASL_MESSAGE_BYTES) {
      throw new ProtocolError('the reply is not SASL');
    }
    const text = (await this.#readExactly(size)).toString();
    if (status === SASL.complete) return;
    if (!/unsupported mechanism/i.test(text)) throw signInRefused(this.#connection);
    throw new TidegateError(
      'unsupported',
      `${serverOf(this.#connection)} takes no passwords; it probably requires Kerberos.`,
      {
        hint: 'Connect to a HiveServer2 with LDAP, custom or no authentication.',
      },
    );
  }

  async #readUpTo(bytes: number): Promise<Buffer> {
    if (this.#unread.length === 0) {
      const next = await this.#chunks?.next();
      if (!next || next.done) throw new Error('the server closed the connection');
      this.#unread = next.value;
    }
    const chunk = this.#unread.subarray(0, bytes);
    this.#unread = this.#unread.subarray(chunk.length);
    return chunk;
  }

  async #readExactly(bytes: number): Promise<Buffer> {
    let read = Buffer.alloc(0);
    while (read.length < bytes) read = Buffer.concat([read, await this.#readUpTo(bytes - read.length)]);
    return read;
  }
}
