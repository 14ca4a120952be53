import type { Prisma } from './generated/client.ts';

/** A hint that it is worth looking now. One may get lost, so every listener also looks from time to time. */
export type Signal =
  | 'dispatch'
  | 'alerts'
  | 'streams'
  | `${'run' | 'stop' | 'calls' | 'answer' | 'withdrawn'} ${string}`;

export const SIGNAL_CHANNEL = 'tidegate';

export async function notify(db: Prisma.TransactionClient, signals: Signal[]): Promise<void> {
  if (signals.length > 0) await db.$executeRaw`SELECT pg_notify(${SIGNAL_CHANNEL}, unnest(${signals}::text[]))`;
}
