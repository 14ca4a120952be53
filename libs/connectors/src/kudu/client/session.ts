import { randomUUID } from 'node:crypto';
import type { KuduConnection } from '../connection.ts';
import { Masters } from './masters.ts';
import type { RequestId } from './messages.ts';
import { Transport, type ClientOptions } from './transport.ts';

/** What all the tables of one client share. */
export class Session {
  readonly transport: Transport;
  readonly masters: Masters;
  /** The latest time that a server has told. Every request carries it, so that none goes back before an earlier one. */
  seen: bigint | undefined;
  readonly #id = randomUUID().replaceAll('-', '');
  /** In ascending order. */
  readonly #openWrites = new Set<number>();
  #writes = 0;

  constructor(connection: KuduConnection, options: ClientOptions) {
    this.transport = new Transport(connection, options);
    this.masters = new Masters(this.transport, connection.masters);
  }

  see(time: bigint | undefined): void {
    if (time !== undefined && time > (this.seen ?? 0n)) this.seen = time;
  }

  /** Kudu applies the tries that carry one number once, and gives each the same answer, on whichever replica. */
  async once<T>(write: (idOfTry: () => RequestId) => Promise<T>): Promise<T> {
    const number = this.#writes++;
    let attempt = 0;
    this.#openWrites.add(number);
    try {
      return await write(() => {
        const [firstOpen = number] = this.#openWrites;
        return { client: this.#id, number, firstOpen, attempt: ++attempt };
      });
    } finally {
      this.#openWrites.delete(number);
    }
  }
}
