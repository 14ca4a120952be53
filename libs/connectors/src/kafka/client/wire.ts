// The library's own connection takes no address guard, and buffers whatever length a peer states.
import type { Socket } from 'node:net';
import { type API, type Callback, type Connection, Reader, type ResponseParser, Writer } from '@platformatic/kafka';
import { BoundedReader } from './reader.ts';

const CLIENT_ID = 'tidegate';
const MAX_RESPONSE_BYTES = 256 * 2 ** 20;
const LENGTH_BYTES = 4;

interface Pending {
  correlationId: number;
  answer(body: Buffer): void;
  fail(error: Error): void;
}

/** Requests and their answers on one socket. The first failure ends it. */
export class Wire {
  private readonly pending: Pending[] = [];
  private correlationId = 0;
  /** The length of the next answer, and then that answer. */
  private part = Buffer.allocUnsafe(LENGTH_BYTES);
  private isLength = true;
  private filled = 0;
  private failure: Error | undefined;

  constructor(
    private readonly socket: Socket,
    timeoutSeconds: number,
  ) {
    socket
      .setNoDelay(true)
      .setKeepAlive(true, 60_000)
      .setTimeout(timeoutSeconds * 1000);
    socket.on('timeout', () => {
      if (this.isBusy) this.close(new Error(`it was silent for ${timeoutSeconds} s`));
    });
    socket.on('error', (error) => this.close(error));
    socket.on('close', () => this.close(new Error('it closed the connection')));
    socket.on('data', (chunk: Buffer) => {
      try {
        this.take(chunk);
      } catch (error) {
        this.close(error as Error);
      }
    });
  }

  get isOpen(): boolean {
    return this.failure === undefined;
  }

  get isBusy(): boolean {
    return this.pending.length > 0;
  }

  /** The library's requests use nothing of a connection but `send`. */
  get asConnection(): Connection {
    return this as unknown as Connection;
  }

  request<Args extends unknown[], Response>(api: API<Args, Response>, ...args: Args): Promise<Response> {
    return api.async(this.asConnection, ...args);
  }

  send<Response>(
    key: number,
    version: number,
    createBody: () => Writer,
    parse: ResponseParser<Response>,
    hasRequestTags: boolean,
    hasResponseTags: boolean,
    done: Callback<Response>,
  ): void {
    if (this.failure) return done(this.failure);
    const correlationId = (this.correlationId = (this.correlationId + 1) % 2 ** 31);
    const request = Writer.create().appendInt16(key).appendInt16(version).appendInt32(correlationId);
    request.appendString(CLIENT_ID, false);
    if (hasRequestTags) request.appendTaggedFields();
    const { buffer } = request.appendFrom(createBody()).prependLength();
    const answer = (body: Buffer): void => {
      let response: Response;
      try {
        const reader = new BoundedReader(Reader.from(body.subarray(hasResponseTags ? 1 : 0)).buffer);
        response = parse(correlationId, key, version, reader) as Response;
      } catch (error) {
        return done(error as Error);
      }
      done(null, response);
    };
    this.pending.push({ correlationId, answer, fail: done });
    this.socket.write(buffer);
  }

  close(reason = new Error('the connection was closed')): void {
    if (this.failure) return;
    this.failure = reason;
    this.socket.destroy();
    for (const request of this.pending.splice(0)) request.fail(reason);
  }

  private take(chunk: Buffer): void {
    for (let at = 0; at < chunk.length && this.isOpen;) {
      const copied = chunk.copy(this.part, this.filled, at);
      at += copied;
      this.filled += copied;
      if (this.filled < this.part.length) return;
      const whole = this.part;
      const next = this.isLength ? whole.readInt32BE(0) : LENGTH_BYTES;
      if (next < LENGTH_BYTES || next > MAX_RESPONSE_BYTES) {
        throw new Error(`its answer is not plain Kafka, or is above the limit of ${MAX_RESPONSE_BYTES} bytes`);
      }
      [this.part, this.filled, this.isLength] = [Buffer.allocUnsafe(next), 0, !this.isLength];
      if (this.isLength) this.deliver(whole);
    }
  }

  private deliver(frame: Buffer): void {
    const [request] = this.pending;
    if (request?.correlationId !== frame.readInt32BE(0)) throw new Error('it answered a request that was not sent');
    // Removed afterwards, so that it fails with the others if its handler throws.
    request.answer(frame.subarray(LENGTH_BYTES));
    this.pending.shift();
  }
}
