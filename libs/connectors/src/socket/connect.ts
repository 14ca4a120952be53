import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { Limits } from '@tidegate/engine/contract';
import { messageOf, TidegateError } from '@tidegate/job';
import { isGuardRefusal, socketGuard } from '../shared/limits.ts';
import { urlOf, type SocketAddress } from './config.ts';

const CONNECT_MS = 10_000;
const KEEP_ALIVE_MS = 30_000;

export async function connectTo(
  address: SocketAddress,
  limits: Limits | undefined,
  signal: AbortSignal,
): Promise<Socket> {
  const { host, port } = address;
  const guard = socketGuard(limits, host, port);
  const socket = connect({ host: host.replace(/^\[|\]$/g, ''), port, ...guard }).setKeepAlive(true, KEEP_ALIVE_MS);
  const timer = setTimeout(() => socket.destroy(new Error('no answer')), CONNECT_MS);
  try {
    await once(socket, 'connect', { signal });
    return socket;
  } catch (cause) {
    socket.destroy();
    signal.throwIfAborted();
    if (isGuardRefusal(cause)) throw cause;
    // With several addresses for a name, the error has only a code.
    const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    throw new TidegateError('connection_failed', `Cannot connect to ${urlOf(address)}: ${reason}.`, {
      hint: 'Check the host and the port, and that a server listens there.',
      transient: true,
      cause,
    });
  } finally {
    clearTimeout(timer);
  }
}
