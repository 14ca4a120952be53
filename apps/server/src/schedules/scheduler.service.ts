import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Database } from '../database/database.ts';
import { EVERY_SECOND, Pulse } from '../operations/pulse.ts';
import { releaseServed } from '../pools/waiting.ts';
import { watchLag } from '../streams/lag.ts';
import { Parents } from '../tables/parents.ts';
import { Dispatcher } from './dispatcher.ts';
import { Sweeper } from './sweeper.ts';
import { Ticker } from './ticker.ts';

@Injectable()
export class SchedulerService implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly pulse: Pulse,
    private readonly ticker: Ticker,
    private readonly dispatcher: Dispatcher,
    private readonly sweeper: Sweeper,
    private readonly parents: Parents,
  ) {}

  onApplicationBootstrap(): void {
    const { database, pulse, ticker, dispatcher, sweeper, parents } = this;
    pulse.every(EVERY_SECOND, 'firing ticks', () => ticker.fireDueTick());
    pulse.every(EVERY_SECOND, 'starting runs', () => dispatcher.dispatch(), 'dispatch');
    pulse.every(EVERY_SECOND, 'summing up tables', () => parents.tend(), 'dispatch');
    pulse.every(EVERY_SECOND, 'probing waits', () => dispatcher.probeWaits(), 'dispatch');
    pulse.every('*/2 * * * * *', 'reviving attempts', () => sweeper.reviveAttempts());
    pulse.every('*/2 * * * * *', 'watching pools', () => releaseServed(database));
    pulse.every('*/2 * * * * *', 'watching deadlines', () => sweeper.noteMissedDeadlines());
    pulse.every('*/2 * * * * *', 'watching the lag of streams', () => watchLag(database));
    pulse.every('0 */10 * * * *', 'removing what has expired', () => sweeper.removeExpired());
  }
}
