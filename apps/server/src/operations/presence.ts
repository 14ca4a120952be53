import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { Database } from '../database/database.ts';
import { downgradeError, HISTORY_TABLE, knownMigrations } from '../database/migrate.ts';
import { MIGRATIONS } from '../platform.ts';
import { noticeRestore } from '../restores/origin.ts';
import { Perimeter } from '../secrets/perimeter.ts';
import { Settings } from '../settings.ts';
import { PROCESS_NAME } from '../worker/process-name.ts';
import { Drain } from './drain.ts';
import { Pulse } from './pulse.ts';

/** A process that has not been seen for this long is gone. */
export const PRESENT_MS = 30_000;

/** The chores of every process, whatever its roles. */
@Injectable()
export class Presence implements OnApplicationBootstrap, OnApplicationShutdown {
  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly perimeter: Perimeter,
    private readonly pulse: Pulse,
    private readonly drain: Drain,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    // Read now, since an upgrade may replace the files under a running process.
    const known = await knownMigrations(MIGRATIONS);
    if (this.settings.roles.some((role) => role !== 'api'))
      this.pulse.every('*/2 * * * * *', 'watching the schema', () => this.giveWayToNewer(known));
    this.pulse.every('*/10 * * * * *', 'watching for a restore', () =>
      noticeRestore(this.database, this.settings, 'serving'),
    );
    this.pulse.every('*/10 * * * * *', 'looking up the database and the queue', () => this.perimeter.refresh());
    this.pulse.every('*/10 * * * * *', 'reporting in', async () => {
      const fields = { roles: [...this.settings.roles], pools: this.settings.pools, seenAt: new Date() };
      await this.database.system.process.upsert({
        where: { name: PROCESS_NAME },
        create: { name: PROCESS_NAME, ...fields },
        update: fields,
      });
    });
  }

  async onApplicationShutdown(): Promise<void> {
    await this.database.system.process.deleteMany({ where: { name: PROCESS_NAME } }).catch(() => {});
  }

  /** It might misread the plans and decisions of a newer release. An api alone serves on until it is replaced. */
  private async giveWayToNewer(known: readonly string[]): Promise<void> {
    const applied = await this.database.system.$queryRawUnsafe<{ name: string }[]>(
      `SELECT migration_name AS name FROM ${HISTORY_TABLE} ORDER BY 1`,
    );
    const refusal = downgradeError(
      applied.map(({ name }) => name),
      known,
    );
    if (refusal) this.drain.begin(refusal);
  }
}
