import { connect, type Socket } from 'node:net';
import type { Limits } from '@tidegate/engine/contract';
import { messageOf, TidegateError } from '@tidegate/job';
import { isGuardRefusal, socketGuard } from '../../shared/limits.ts';
import { addressText, type Address } from '../../shared/addresses.ts';
import { Setback } from './errors.ts';
import type { Messages } from './messages.ts';
import { decode, encode, partsOf } from './protocol.ts';

const GREETING = Buffer.from('hrpc\u0009\0\0', 'latin1');
const LENGTH_BYTES = 4;
const MAX_FRAME_BYTES = 256 * 2 ** 20;
/** Rows travel in sidecars. These two are decoded into objects, which take many times their bytes. */
const [MAX_HEADER_BYTES, MAX_MESSAGE_BYTES] = [2 ** 16, 16 * 2 ** 20];

export interface Reply {
  /** The message is then an `RpcFault`. */
  isError: boolean;
  message: Buffer;
  sidecars: Buffer[];
}

interface Waiter {
  resolve(reply: Reply): void;
  reject(error: unknown): void;
}

/** One socket to a server, with any number of calls in flight. After one failure it is dead. */
export class Link {
  readonly address: string;
  readonly #socket: Socket;
  readonly #waiters = new Map<number, Waiter>();
  #failure: { error: unknown } | undefined;
  #chunks: Buffer[] = [];
  #buffered = 0;
  #needed = LENGTH_BYTES;
  #nextCallId = 0;

  constructor({ host, port }: Address, limits: Limits | undefined) {
    this.address = addressText({ host, port });
    this.#socket = connect({ host, port, noDelay: true, ...socketGuard(limits, host, port) })
      .on('data', (chunk: Buffer) => this.#receive(chunk))
      .on('error', (error: NodeJS.ErrnoException) =>
        this.close(isGuardRefusal(error) ? error : this.#lost(error.code ?? error.message)),
      )
      .on('close', () => this.close(this.#lost('the connection was closed')));
    this.#socket.write(GREETING);
  }

  get isDead(): boolean {
    return this.#failure !== undefined;
  }

  newCallId(): number {
    return this.#nextCallId++;
  }

  /** `body` is as `encode` gives it. */
  send(header: Messages['RequestHeader'], body: Uint8Array): void {
    const head = encode('RequestHeader', header);
    const length = Buffer.allocUnsafe(LENGTH_BYTES);
    length.writeUInt32BE(head.length + body.length);
    this.#socket.cork();
    for (const part of [length, head, body]) this.#socket.write(part);
    this.#socket.uncork();
  }

  async exchange(header: Messages['RequestHeader'], body: Uint8Array, timeoutMs: number): Promise<Reply> {
    if (this.#failure) throw this.#failure.error;
    const timer = setTimeout(() => this.close(this.#lost(`no answer in ${timeoutMs} ms`)), timeoutMs);
    try {
      return await new Promise<Reply>((resolve, reject) => {
        this.#waiters.set(header.callId, { resolve, reject });
        this.send(header, body);
      });
    } finally {
      clearTimeout(timer);
      this.#waiters.delete(header.callId);
    }
  }

  /** Every call in flight fails with `error`. */
  close(error: unknown): void {
    this.#failure ??= { error };
    this.#socket.destroy();
    for (const waiter of this.#waiters.values()) waiter.reject(this.#failure.error);
  }

  #lost(reason: string): Setback {
    return new Setback('move', `${this.address}: ${reason}`);
  }

  #receive(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#buffered += chunk.length;
    if (this.#buffered < this.#needed) return;
    let bytes = Buffer.concat(this.#chunks);
    try {
      for (;;) {
        this.#needed = LENGTH_BYTES + (bytes.length < LENGTH_BYTES ? 0 : bytes.readUInt32BE());
        if (this.#needed > MAX_FRAME_BYTES) throw new Error(`it announces an answer of ${this.#needed} bytes`);
        if (bytes.length < this.#needed) break;
        this.#deliver(bytes.subarray(LENGTH_BYTES, this.#needed));
        bytes = bytes.subarray(this.#needed);
      }
      [this.#chunks, this.#buffered] = [bytes.length > 0 ? [bytes] : [], bytes.length];
    } catch (error) {
      this.close(
        new TidegateError('connection_failed', `${this.address} does not speak Kudu's protocol: ${messageOf(error)}.`, {
          hint: "Name the masters' RPC ports, usually 7051, and not those of their web pages.",
        }),
      );
    }
  }

  #deliver(frame: Buffer): void {
    const [head, body] = partsOf(frame);
    if (head.length > MAX_HEADER_BYTES) throw new Error(`it sends a header of ${head.length} bytes`);
    const { callId, isError = false, sidecarOffsets } = decode('ResponseHeader', head);
    const sidecars = sidecarOffsets.map((start, at) => body.subarray(start, sidecarOffsets[at + 1]));
    const message = body.subarray(0, sidecarOffsets[0]);
    if (message.length > MAX_MESSAGE_BYTES) throw new Error(`it sends a message of ${message.length} bytes`);
    this.#waiters.get(callId)?.resolve({ isError, message, sidecars });
  }
}
