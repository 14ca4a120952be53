import { setImmediate as nextTurn } from 'node:timers/promises';
import type { RawRecord } from './record.ts';

const BYTES_PER_TURN = 2 ** 20;
/** What a record costs besides its length: a bad one takes as long as some hundred good bytes. */
const BYTES_PER_RECORD = 256;

/** Decoding may wait for nothing, and a server has leases to renew and requests to answer on the same thread. */
export class Turns {
  #spent = 0;

  isOver({ value }: RawRecord): boolean {
    this.#spent += BYTES_PER_RECORD + (value?.length ?? 0);
    return this.#spent > BYTES_PER_TURN;
  }

  async pass(signal: AbortSignal): Promise<void> {
    this.#spent = 0;
    await nextTurn();
    signal.throwIfAborted();
  }
}
