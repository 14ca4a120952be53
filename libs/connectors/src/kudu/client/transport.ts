import { setTimeout as sleep } from 'node:timers/promises';
import type { Limits } from '@tidegate/engine/contract';
import type { ErrorCode } from '@tidegate/job';
import { addressText, type Address } from '../../shared/addresses.ts';
import type { KuduConnection } from '../connection.ts';
import { masterError, outOfTime, rpcError, Setback, tabletError } from './errors.ts';
import { Link } from './link.ts';
import type { Messages } from './messages.ts';
import { negotiate } from './negotiation.ts';
import { decode, encode, isMasterMethod, METHODS, type Method, type RequestOf, type ResponseOf } from './protocol.ts';

export interface ClientOptions {
  limits?: Limits;
  /** Ends every call. */
  signal?: AbortSignal;
  /** The code of an error that has no better one. */
  failure?: 'source_failed' | 'sink_failed';
}

export type CallOptions = Pick<Messages['RequestHeader'], 'features' | 'requestId'>;
export type Answered<Name extends Method> = ResponseOf<Name> & { sidecars: Buffer[] };

/** A silent server may take this share of the timeout, which leaves time for the others. */
const ATTEMPT_SHARE = 1 / 3;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [10, 1000];

/** A client's links to all servers, and its patience. */
export class Transport {
  readonly failure: ErrorCode;
  readonly timeoutMs: number;
  readonly #user: string;
  readonly #options: ClientOptions;
  readonly #links = new Map<string, { link: Link; ready: Promise<void> }>();
  readonly #closed = new AbortController();
  readonly #cancel = (): void => this.close(this.#options.signal?.reason);

  constructor({ user, timeout }: KuduConnection, options: ClientOptions) {
    [this.#user, this.#options, this.timeoutMs] = [user, options, timeout * 1000];
    this.failure = options.failure ?? 'source_failed';
    if (options.signal?.aborted) this.#cancel();
    else options.signal?.addEventListener('abort', this.#cancel);
  }

  /** One try. Throws a `Setback` if another may do better. */
  async call<Name extends Method>(
    address: Address,
    name: Name,
    request: RequestOf<Name>,
    options: CallOptions = {},
  ): Promise<Answered<Name>> {
    const [service, requestType, responseType] = METHODS[name];
    const link = await this.linkTo(address);
    const timeoutMs = this.#attemptMs;
    const header = { ...options, callId: link.newCallId(), method: { service, name }, timeoutMs };
    const { isError, message, sidecars } = await link.exchange(header, encode(requestType, request), timeoutMs);
    if (isError) throw rpcError(decode('RpcFault', message), link.address, this.failure);
    const { error } = decode('Answer', message);
    if (!error) return { ...(decode(responseType, message) as ResponseOf<Name>), sidecars };
    throw isMasterMethod(name) ? masterError(error, this.failure) : tabletError(error, link.address, this.failure);
  }

  async linkTo(address: Address): Promise<Link> {
    this.#closed.signal.throwIfAborted();
    let known = this.#links.get(addressText(address));
    if (!known || known.link.isDead) {
      const link = new Link(address, this.#options.limits);
      known = { link, ready: negotiate(link, this.#user, this.#attemptMs) };
      known.ready.catch((error: unknown) => link.close(error));
      this.#links.set(link.address, known);
    }
    await known.ready;
    return known.link;
  }

  /** Repeats `attempt`, with growing pauses, while it throws a `Setback`. `goal` completes "could not". */
  async persist<T>(goal: string, attempt: (count: number) => Promise<T>, limitMs = this.timeoutMs): Promise<T> {
    const deadline = performance.now() + limitMs;
    for (let count = 1; ; count++) {
      try {
        return await attempt(count);
      } catch (error) {
        if (!(error instanceof Setback)) throw error;
        if (performance.now() >= deadline) throw outOfTime(`${goal} in ${limitMs / 1000} s`, error);
      }
      const pause = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** count) * (0.5 + Math.random() / 2);
      await sleep(pause);
      this.#closed.signal.throwIfAborted();
    }
  }

  close(reason: unknown = new Error('the Kudu client is closed')): void {
    this.#options.signal?.removeEventListener('abort', this.#cancel);
    this.#closed.abort(reason);
    for (const { link } of this.#links.values()) link.close(reason);
  }

  get #attemptMs(): number {
    return Math.ceil(this.timeoutMs * ATTEMPT_SHARE);
  }
}
