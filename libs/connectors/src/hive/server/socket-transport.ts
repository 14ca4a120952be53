import net from 'node:net';
import type { Limits } from '@tidegate/engine/contract';
import { readAuthorities, socketGuard } from '../../shared/limits.ts';
import { type HiveConnection, hostnameOf, portOf } from '../connection.ts';
import { signInWithKerberos, signInWithPassword } from './sasl.ts';
import { int32, ReplyDecoder, type Struct } from './thrift.ts';
import { handshakeMs, kerberosSignIn, Silence, type Transport } from './transport.ts';

/** The binary transport: Thrift over TCP or TLS, in SASL frames unless `auth` is `nosasl`. */
export class SocketTransport implements Transport {
  readonly #connection: HiveConnection;
  readonly #limits: Limits | undefined;
  readonly #closed = new AbortController();
  #socket?: net.Socket;
  #chunks?: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);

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
    this.#closed.abort();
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
    if (this.#closed.signal.aborted) throw new Error('the connection was closed');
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
    const connection = this.#connection;
    const wire = {
      write: (bytes: Buffer) => void socket.setTimeout(handshakeMs(connection)).write(bytes),
      readExactly: (bytes: number) => this.#readExactly(bytes),
    };
    if (connection.auth !== 'kerberos') return signInWithPassword(wire, connection);
    // The wait for the KDC has a limit of its own.
    socket.setTimeout(0);
    return signInWithKerberos(wire, kerberosSignIn(connection, this.#limits, this.#closed.signal));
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
