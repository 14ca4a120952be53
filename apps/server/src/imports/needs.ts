import { fillParameters } from '@tidegate/job';
import type { StepConnection } from '@tidegate/seatunnel';
import type { Datasource } from '../database/generated/client.ts';
import { KERBEROS_FILES, parseConnection, type Connection } from '../datasources/connections.ts';

/** What a step asks of a datasource. */
export interface Need {
  /** The address and account, as far as they are known. Steps with one key get one datasource. */
  key: string;
  type: StepConnection['type'];
  /** What a new datasource would hold. */
  connection: Connection | undefined;
  /** Whether someone may choose this one for it. */
  isOfKind(stored: Datasource): boolean;
  /** Those that lead to the same place with the same account, the best first. Passwords are never compared. */
  matchesIn(ofKind: Datasource[]): Datasource[];
}

/** A file's keytab lies on another machine. Whoever imports it uploads that to the datasource. */
const withoutFiles = (written: unknown): unknown =>
  typeof written === 'object' && written !== null
    ? Object.fromEntries(Object.entries(written).filter(([name]) => !KERBEROS_FILES.includes(name)))
    : written;

export const importedConnection = (type: string, written: unknown): Connection =>
  parseConnection(type, withoutFiles(written));

/** As it would be stored, and whether it can be: a password may be a variable that has no value. */
export function storedForm(type: string, written: unknown): [connection: Connection, isComplete: boolean] {
  let isComplete = true;
  const open = (): string => {
    isComplete = false;
    return '';
  };
  const fields = Object.entries(importedConnection(type, written)).map(([name, value]): [string, unknown] => [
    name,
    typeof value === 'string' ? fillParameters(value, 'text', { named: open, time: open }) : value,
  ]);
  return [Object.fromEntries(fields), isComplete];
}

export const hostsIn = (addresses: string): string[] =>
  addresses.split(',').map((address) =>
    address
      .trim()
      .toLowerCase()
      .replaceAll(/^.*[@/](?=.)|:\d+\/?$/g, ''),
  );
