import { addressText, type Address } from '../../shared/addresses.ts';
import { addressesOf, MAX_MASTERS } from '../connection.ts';
import { Setback } from './errors.ts';
import { LEADER, type Method, type RequestOf } from './protocol.ts';
import type { Answered, CallOptions, Transport } from './transport.ts';

/** A mistyped address should not take the whole timeout to show. */
const FIRST_CONTACT_MS = 5000;

/** Finds the leading master, and finds it again when it changes. */
export class Masters {
  readonly #transport: Transport;
  readonly #known = new Map<string, Address>();
  #leader: Promise<Address> | undefined;
  #hasAnswered = false;

  constructor(transport: Transport, masters: string) {
    this.#transport = transport;
    this.#learn(addressesOf(masters));
  }

  async call<Name extends Method>(
    name: Name,
    request: RequestOf<Name>,
    options?: CallOptions,
  ): Promise<Answered<Name>> {
    const transport = this.#transport;
    if (!this.#hasAnswered)
      await transport.persist('reach a master', () => this.#contact(), Math.min(FIRST_CONTACT_MS, transport.timeoutMs));
    return transport.persist(`get the leading master's answer to ${name}`, () => this.tryCall(name, request, options));
  }

  async tryCall<Name extends Method>(
    name: Name,
    request: RequestOf<Name>,
    options?: CallOptions,
  ): Promise<Answered<Name>> {
    const leader = await this.#findLeader();
    try {
      return await this.#transport.call(leader, name, request, options);
    } catch (error) {
      if (error instanceof Setback && error.remedy === 'move') this.#leader = undefined;
      throw error;
    }
  }

  async #contact(): Promise<void> {
    await this.#findLeader().catch((error: unknown) => {
      if (!this.#hasAnswered || !(error instanceof Setback)) throw error;
    });
  }

  #findLeader(): Promise<Address> {
    return (this.#leader ??= Promise.any([...this.#known.values()].map((address) => this.#ifLeader(address))).catch(
      ({ errors }: { errors: Error[] }) => {
        this.#leader = undefined;
        const final = errors.find((error) => !(error instanceof Setback));
        throw final ?? new Setback('move', errors.map(({ message }) => message).join('; '));
      },
    ));
  }

  async #ifLeader(address: Address): Promise<Address> {
    await this.#transport.linkTo(address);
    this.#hasAnswered = true;
    const { role, masters } = await this.#transport.call(address, 'ConnectToMaster', {});
    if (role === LEADER) return address;
    // Only where the connection leaves some out: the masters' own names may mean nothing here.
    if (masters.length > this.#known.size && masters.length <= MAX_MASTERS) this.#learn(masters);
    throw new Setback('move', `${addressText(address)} is not the leader`);
  }

  #learn(addresses: readonly Address[]): void {
    for (const address of addresses) this.#known.set(addressText(address), address);
  }
}
