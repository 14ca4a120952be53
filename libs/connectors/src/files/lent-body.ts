// Node's HTTP client makes two new buffers of every 64 KB that it receives. For a large file, that and the garbage
// collections which follow cost more than all else that a download does.
import { once } from 'node:events';
import { Agent, type ClientRequestArgs, type IncomingMessage } from 'node:http';
import { connect, type Socket, type TcpNetConnectOpts } from 'node:net';

const PARSED_BYTES = 2 ** 16;
const LENT_BYTES = 2 ** 20;

interface Intake {
  buffer: Buffer;
  /** The socket's bytes go to `lent` events, and no longer to the HTTP parser. */
  isLending: boolean;
}

const intakes = new WeakMap<Socket, Intake>();

/** For plain HTTP: a TLS socket goes on filling its buffer after it is told to wait. */
export class LendingAgent extends Agent {
  override createConnection(options: ClientRequestArgs): Socket {
    const intake: Intake = { buffer: Buffer.allocUnsafe(PARSED_BYTES), isLending: false };
    const callback = (length: number, buffer: Uint8Array): boolean => {
      const bytes = buffer.subarray(0, length);
      if (!intake.isLending) socket.emit('data', Buffer.from(bytes));
      else socket.pause().emit('lent', bytes);
      return true;
    };
    const socket = connect({ ...(options as TcpNetConnectOpts), onread: { buffer: () => intake.buffer, callback } });
    intakes.set(socket, intake);
    return socket;
  }
}

/** A response's body in pieces, each of which is overwritten once the next is asked for. */
export async function* lentBody(response: IncomingMessage): AsyncGenerator<Uint8Array> {
  const { socket, headers } = response;
  const intake = intakes.get(socket);
  let left = Number(headers['content-length'] ?? 0);
  if (!intake || response.complete || response.destroyed || left < LENT_BYTES) {
    yield* response;
    return;
  }

  const broken = new AbortController();
  response.on('error', (error) => broken.abort(error));
  Object.assign(intake, { buffer: Buffer.allocUnsafe(LENT_BYTES), isLending: true });
  // From here on the response must not resume the socket, as it does whenever it has room.
  response._read = () => {};
  socket.pause();
  let bytes: Uint8Array = (response.read(response.readableLength) as Buffer | null) ?? new Uint8Array();
  try {
    for (;;) {
      yield bytes.subarray(0, left);
      left -= bytes.length;
      if (left <= 0) return;
      [bytes] = (await once(socket.resume(), 'lent', { signal: broken.signal })) as [Uint8Array];
    }
  } catch (error) {
    throw broken.signal.reason ?? error;
  } finally {
    // The parser has missed the body, so the connection cannot be used again.
    response.destroy();
  }
}
