import { type API, protocolAPIsById, ResponseError } from '@platformatic/kafka';
import { TidegateError } from '@tidegate/job';
import { type Address, addressText } from '../../shared/addresses.ts';
import { connectionError, type Failure, KafkaError } from './errors.ts';
import type { Pool } from './pool.ts';
import { protocolErrorIn } from './sign-in.ts';

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Sends requests to one broker, once each. */
export class Broker {
  constructor(
    private readonly pool: Pool,
    readonly address: Address,
    private readonly failure: Failure,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async connect(): Promise<void> {
    await this.guarded(() => this.pool.session(this.address));
  }

  /** The first of `apis` that this broker speaks. */
  async choose<Api extends { key: number; version: number }>(...apis: [Api, ...Api[]]): Promise<Api> {
    const { versions } = await this.guarded(() => this.pool.session(this.address));
    const [least = 0, greatest = -1] = versions.get(apis[0].key) ?? [];
    const spoken = apis.find(({ version }) => version >= least && version <= greatest);
    if (spoken) return spoken;
    const request = `${protocolAPIsById[apis[0].key]} v${apis[0].version}`;
    throw new TidegateError('unsupported', `Kafka at ${addressText(this.address)} does not speak ${request}.`, {
      hint: 'See the docs for the versions of Kafka that are supported.',
    });
  }

  /** Throws a `KafkaError` for the first error code in the answer. */
  async request<Args extends unknown[], Response>(api: API<Args, Response>, ...args: Args): Promise<Response> {
    return this.exchange(api, args, (error) => {
      const { code = -1, message } = protocolErrorIn(error) ?? {};
      throw new KafkaError(code, `a request (${protocolAPIsById[api.key]})`, this.failure, message);
    });
  }

  /** The answer with its error codes, for the caller to judge. */
  answer<Args extends unknown[], Response>(api: API<Args, Response>, ...args: Args): Promise<Response> {
    return this.exchange(api, args, (error) => error.response as Response);
  }

  private async exchange<Args extends unknown[], Response>(
    api: API<Args, Response>,
    args: Args,
    onRefusal: (error: ResponseError) => Response,
  ): Promise<Response> {
    await this.choose(api);
    return this.guarded(async () => {
      const { wire } = await this.pool.session(this.address);
      return wire.request(api, ...args).catch((error: unknown) => {
        if (error instanceof ResponseError) return onRefusal(error);
        throw error;
      });
    });
  }

  private guarded<T>(work: () => Promise<T>): Promise<T> {
    this.signal?.throwIfAborted();
    const mapped = work().catch((error: unknown) => {
      throw connectionError(error, addressText(this.address));
    });
    return unlessAborted(mapped, this.signal);
  }
}
