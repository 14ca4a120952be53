import { SYSTEM } from '../audit/actor.ts';
import type { Database } from '../database/database.ts';
import type { Keyring } from './keyring.ts';

/** A backup asks this of older schemas too, which lack the column of keytabs. */
export const KEYS_IN_USE = `
  SELECT split_part(secret, ':', 1) AS id FROM "Datasource" WHERE secret IS NOT NULL
  UNION SELECT split_part(keytab, ':', 1) FROM (SELECT to_jsonb(own) ->> 'keytab' AS keytab FROM "Datasource" AS own) AS sealed
    WHERE keytab IS NOT NULL
  UNION SELECT split_part(secret, ':', 1) FROM "AlertChannel"`;

/** Stops a process that could not open the stored secrets, before it seals more with a key of its own. */
export async function requireKeys({ system }: Database, keyring: Keyring): Promise<void> {
  const used = await system.$queryRawUnsafe<{ id: string }[]>(KEYS_IN_USE);
  keyring.require(used.map(({ id }) => id));
}

/** Seals every secret again with the first key, and returns how many there are. */
export function rotateKeys(database: Database, keyring: Keyring): Promise<number> {
  keyring.addKey();
  return database.asSystem(SYSTEM, async ({ db, audit }) => {
    await db.$executeRaw`LOCK "Datasource", "AlertChannel" IN EXCLUSIVE MODE`;
    const resealed = (secret: string, id: string): string => keyring.seal(keyring.open(secret, id), id);
    const datasources = await db.datasource.findMany({ where: { NOT: { secret: null, keytab: null } } });
    const channels = await db.alertChannel.findMany();
    for (const { id, secret, keytab, updatedAt } of datasources)
      await db.datasource.update({
        where: { id },
        data: { secret: secret && resealed(secret, id), keytab: keytab && resealed(keytab, id), updatedAt },
      });
    for (const { id, secret } of channels)
      await db.alertChannel.update({ where: { id }, data: { secret: resealed(secret, id) } });
    const secrets =
      datasources.flatMap(({ secret, keytab }) => [secret, keytab]).filter(Boolean).length + channels.length;
    audit({ action: 'keys.rotated', details: { key: keyring.ids[0], secrets } });
    return secrets;
  });
}
