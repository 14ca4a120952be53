import { tmpdir } from 'node:os';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { sweepWorkFolders } from '@tidegate/engine';
import { Database } from '../database/database.ts';
import { Pulse } from '../operations/pulse.ts';

/** Removes the work folders that a killed worker left on this disk. Their runs are cleaned up by any worker, on its own. */
@Injectable()
export class DiskSweeper implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly pulse: Pulse,
  ) {}

  onApplicationBootstrap(): void {
    this.pulse.every('*/10 * * * * *', 'sweeping the disk', () =>
      sweepWorkFolders(tmpdir(), async (ids) => {
        const where = { id: { in: ids }, phase: 'cleaned' as const };
        return (await this.database.system.attempt.findMany({ where, select: { id: true } })).map(({ id }) => id);
      }),
    );
  }
}
