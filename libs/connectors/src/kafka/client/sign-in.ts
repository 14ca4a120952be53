import { connect as connectPlain, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import {
  apiVersionsV3,
  ProtocolError,
  saslAuthenticateV2,
  saslHandshakeV1,
  saslPlain,
  saslScramSha,
} from '@platformatic/kafka';
import type { Limits } from '@tidegate/engine/contract';
import { messageOf, TidegateError } from '@tidegate/job';
import { readAuthorities, readPem, socketGuard } from '../../shared/limits.ts';
import type { Address } from '../../shared/addresses.ts';
import type { KafkaConnection } from '../connection.ts';
import { KafkaError } from './errors.ts';
import { Wire } from './wire.ts';

/** Kafka's own limit. A peer that asks for more would only burn a core. */
const MAX_SCRAM_ITERATIONS = 16_384;
/** A session is replaced once this much of its life has passed. */
const USABLE_LIFETIME = 0.7;

export interface Session {
  wire: Wire;
  /** The least and greatest version of each request, by its key. */
  versions: Map<number, [number, number]>;
  /** By `performance.now()`. */
  expiresAt: number;
}

async function openSocket(address: Address, connection: KafkaConnection, limits: Limits | undefined): Promise<Socket> {
  const options = { ...address, ...socketGuard(limits, address.host, address.port) };
  if (!connection.tls) return connectPlain(options);
  return connectTls({
    ...options,
    servername: isIP(address.host) ? undefined : address.host,
    ca: await readAuthorities(connection, limits),
    cert: await readPem('cert_file', connection.cert_file, limits),
    key: await readPem('key_file', connection.key_file, limits),
  });
}

/** The broker's error code, however deep the library has wrapped it. */
export function protocolErrorIn(error: unknown): { code: number; message: string | null } | undefined {
  if (error instanceof ProtocolError)
    return { code: error.apiCode as number, message: error.serverErrorMessage as string | null };
  if (error instanceof AggregateError) return protocolErrorIn(error.errors[0]);
  return error instanceof Error ? protocolErrorIn(error.cause) : undefined;
}

const boundedCrypto: saslScramSha.ScramCryptoModule = {
  ...saslScramSha.defaultCrypto,
  hi: (definition, password, salt, iterations) =>
    iterations <= MAX_SCRAM_ITERATIONS
      ? saslScramSha.hi(definition, password, salt, iterations)
      : Promise.reject(new Error(`it asks for ${iterations} rounds of hashing`)),
};

/** Returns for how many milliseconds the session lasts. */
async function authenticate(wire: Wire, user: string, { password, mechanism }: KafkaConnection): Promise<number> {
  try {
    await wire.request(saslHandshakeV1.api, mechanism);
    const [api, link] = [saslAuthenticateV2.api, wire.asConnection];
    const algorithm = mechanism === 'SCRAM-SHA-256' ? 'SHA-256' : 'SHA-512';
    const { sessionLifetimeMs } = await (mechanism === 'PLAIN'
      ? saslPlain.authenticate(api, link, user, password)
      : saslScramSha.authenticate(api, link, algorithm, user, password, boundedCrypto));
    return Number(sessionLifetimeMs) || Infinity;
  } catch (error) {
    const refusal = protocolErrorIn(error);
    if (refusal) throw new KafkaError(refusal.code, `${user} with ${mechanism}`, 'source_failed', refusal.message);
    const cause = (error as Error).cause ?? error;
    if (!wire.isOpen) throw cause;
    throw new TidegateError('access_denied', `The broker did not prove that it knows ${user}: ${messageOf(cause)}`, {
      hint: 'Check the addresses of the connection.',
    });
  }
}

/** `opened` gets the wire at once, so that closing the client can end a sign-in that hangs. */
export async function signIn(
  address: Address,
  connection: KafkaConnection,
  limits: Limits | undefined,
  opened: (wire: Wire) => void,
): Promise<Session> {
  const wire = new Wire(await openSocket(address, connection, limits), connection.timeout);
  opened(wire);
  try {
    const { apiKeys } = await wire.request(apiVersionsV3.api, 'tidegate', '1').catch((error: unknown) => {
      if (!wire.isOpen) throw error;
      throw new TidegateError('unsupported', 'The brokers are older than Kafka 2.5.', { hint: 'Upgrade them.' });
    });
    const versions: Session['versions'] = new Map(apiKeys.map((api) => [api.apiKey, [api.minVersion, api.maxVersion]]));
    const startedAt = performance.now();
    const lifetime = connection.user === undefined ? Infinity : await authenticate(wire, connection.user, connection);
    return { wire, versions, expiresAt: startedAt + USABLE_LIFETIME * lifetime };
  } catch (error) {
    wire.close();
    throw error;
  }
}
