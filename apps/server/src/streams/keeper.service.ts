import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { Database } from '../database/database.ts';
import { notify } from '../database/signals.ts';
import { Connections } from '../datasources/connections.ts';
import { log } from '../log.ts';
import { Drain } from '../operations/drain.ts';
import { EVERY_SECOND, Pulse } from '../operations/pulse.ts';
import { Keyring } from '../secrets/keyring.ts';
import { Perimeter } from '../secrets/perimeter.ts';
import { Settings } from '../settings.ts';
import { claimNext, reapLeases } from './claims.ts';
import { Lease } from './lease.ts';
import { Tenure } from './tenure.ts';

/** Runs this worker's share of the streams. They take no place in the queues or quotas of runs. */
@Injectable()
export class Keeper implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly tenures = new Set<Promise<unknown>>();
  private lease: Lease | undefined;
  private looking = Promise.resolve();
  private leaving: Promise<void> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly perimeter: Perimeter,
    private readonly pulse: Pulse,
    private readonly drain: Drain,
  ) {}

  onApplicationBootstrap(): void {
    this.pulse.every(EVERY_SECOND, 'taking up streams', () => (this.looking = this.takeUp()), 'streams');
    // Nest calls the hook below only once the steps of runs have ended.
    this.drain.begun.addEventListener('abort', () => void (this.leaving ??= this.leave()));
  }

  beforeApplicationShutdown(): Promise<void> {
    return (this.leaving ??= this.leave());
  }

  /** Batches that are publishing finish, and each stream is handed back for another worker to take at once. */
  private async leave(): Promise<void> {
    await this.looking.catch(() => {});
    const [{ lease }, { system }] = [this, this.database];
    if (!lease) return;
    const warn = (err: unknown): void => log.warn({ err }, 'the lease on streams is left to run out');
    await system.lease.updateMany({ where: { id: lease.id }, data: { places: 0 } }).catch(warn);
    await Promise.all(this.tenures);
    await lease.close();
    await system.lease.deleteMany({ where: { id: lease.id, streams: { none: {} } } }).catch(warn);
  }

  private async takeUp(): Promise<void> {
    const { database, drain } = this;
    const { TIDEGATE_LEASE_SECONDS: seconds, TIDEGATE_STREAMS: places } = this.settings.env;
    if (drain.begun.aborted) return;
    if (!this.lease || this.lease.lost.aborted)
      this.lease = await Lease.take(database, seconds, places, this.settings.pools);
    const { lease } = this;
    await reapLeases(database.system, lease);
    const claim = await claimNext(database.system, lease).catch((error: unknown) => {
      // The claim may have been saved all the same, and nobody would run that stream.
      lease.lose('a claim got no answer');
      throw error;
    });
    if (!claim) return;
    const connections = new Connections(this.keyring, lease.coordinator, this.perimeter);
    const tenure = new Tenure(database, connections, lease, claim, drain.begun)
      .serve()
      .finally(() => this.tenures.delete(tenure));
    this.tenures.add(tenure);
    // Another worker may hold the fewest now.
    await notify(database.system, ['streams']);
  }
}
