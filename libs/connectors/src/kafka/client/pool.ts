import type { Limits } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { type Address, addressText } from '../../shared/addresses.ts';
import type { KafkaConnection } from '../connection.ts';
import { type Session, signIn } from './sign-in.ts';
import type { Wire } from './wire.ts';

/** One session for each broker, made when it is first needed and again once it has ended. */
export class Pool {
  /** The brokers that the cluster last named, by node id. */
  readonly brokers = new Map<number, Address>();
  /** Until one has, a failure to connect is more likely a wrong address than a restart. */
  lastAnswered: Address | undefined;
  private readonly sessions = new Map<string, Promise<Session>>();
  private readonly wires = new Set<Wire>();
  private readonly expired = new Set<Wire>();
  private isClosed = false;

  constructor(
    readonly connection: KafkaConnection,
    private readonly limits: Limits | undefined,
  ) {}

  async session(address: Address): Promise<Session> {
    const name = addressText(address);
    const held = this.sessions.get(name);
    if (!held) return this.open(name, address);
    const session = await held;
    if (session.wire.isOpen && performance.now() < session.expiresAt) return session;
    if (this.sessions.get(name) === held) {
      this.sweep();
      this.sessions.delete(name);
      this.expired.add(session.wire);
    }
    return this.session(address);
  }

  close(): void {
    this.isClosed = true;
    for (const wire of this.wires) wire.close();
  }

  private open(name: string, address: Address): Promise<Session> {
    if (this.isClosed) {
      throw new TidegateError('cancelled', 'The connection to Kafka was closed.', { hint: 'Run the job again.' });
    }
    const opening = signIn(address, this.connection, this.limits, (wire) => {
      this.wires.add(wire);
      if (this.isClosed) wire.close();
    });
    this.sessions.set(name, opening);
    opening.catch(() => {
      this.sessions.delete(name);
      this.sweep();
    });
    return opening;
  }

  private sweep(): void {
    for (const wire of this.expired) if (!wire.isBusy) wire.close();
    for (const wire of this.wires) {
      if (wire.isOpen) continue;
      this.wires.delete(wire);
      this.expired.delete(wire);
    }
  }
}
