import { addAbortListener } from 'node:events';
import { Injectable } from '@nestjs/common';
import { connectors } from '@tidegate/connectors';
import type { DatasourceType, Limits } from '@tidegate/engine';
import { Coordinator } from '../database/coordinator.ts';
import type { Datasource } from '../database/generated/client.ts';
import { badRequest, found } from '../http/errors.ts';
import { refuseUnstorable } from '../http/storable.ts';
import { Keyring } from '../secrets/keyring.ts';
import { Perimeter } from '../secrets/perimeter.ts';

const MAX_CONNECTION_LENGTH = 8000;

export type Connection = Record<string, unknown> & { password?: string; keytab?: string };

/** Tenants share the server's folders and its Kerberos settings, so only a job file may name such files. */
export const KERBEROS_FILES = ['keytab_file', 'krb5_file'];

export function datasourceType(type: string): DatasourceType {
  return found(
    connectors.datasources.find((candidate) => candidate.type === type),
    `kind of datasource "${type}"`,
  );
}

/** A URL or an object as the flat object that is stored. */
export function parseConnection(type: string, written: unknown): Connection {
  const { data, error } = datasourceType(type).schema.safeParse(written);
  if (!error) {
    refuseUnstorable(data);
    const connection = data as Connection;
    const file = KERBEROS_FILES.find((name) => connection[name] !== undefined);
    if (file)
      throw badRequest(
        `connection.${file}: a datasource cannot name this file`,
        "Send the keytab itself, in base64, as `keytab`. The operator's krb5.conf names the KDCs.",
      );
    // A keytab has a limit of its own.
    if (JSON.stringify({ ...connection, keytab: undefined }).length <= MAX_CONNECTION_LENGTH) return connection;
    throw badRequest(`connection: longer than ${MAX_CONNECTION_LENGTH} characters`, 'Check what is being sent.');
  }
  const problems = error.issues.map(({ path, message }) => `${['connection', ...path].join('.')}: ${message}`);
  throw badRequest(problems.join('\n'), 'GET /api/v1/connectors lists the fields.');
}

/** For a step that can be repeated. It is interrupted when it loses a session's lock, or gets none within `ms`. */
export interface Patience {
  ms: number | undefined;
  giveUp(this: void): void;
}

/** Turns stored datasources into what connectors take. */
@Injectable()
export class Connections {
  constructor(
    private readonly keyring: Keyring,
    private readonly coordinator: Coordinator,
    private readonly perimeter: Perimeter,
  ) {}

  /** With its keytab too. */
  withPassword({
    id,
    connection,
    secret,
    keytab,
  }: Pick<Datasource, 'id' | 'connection' | 'secret' | 'keytab'>): Connection {
    return {
      ...(connection as Connection),
      ...(secret !== null && { password: this.keyring.open(secret, id) }),
      ...(keytab !== null && { keytab: this.keyring.open(keytab, id) }),
    };
  }

  limitsByName(
    datasources: readonly Datasource[],
    patienceWith: (name: string) => Patience | undefined = () => undefined,
  ): (name: string) => Limits {
    return (name) =>
      this.limitsOf(
        found(
          datasources.find((row) => row.name === name),
          `datasource "${name}"`,
        ),
        patienceWith(name),
      );
  }

  /** A session is one of the datasource's numbered locks, so the cap holds across processes and their deaths. */
  limitsOf({ id, maxSessions }: Pick<Datasource, 'id' | 'maxSessions'>, patience?: Patience): Limits {
    const { checkAddress, checkPath } = this.perimeter;
    if (maxSessions === null) {
      const unlimited = (): ReturnType<Limits['session']> => Promise.resolve(() => Promise.resolve());
      return { checkAddress, checkPath, session: unlimited, spareSession: unlimited };
    }
    const slots = Array.from({ length: maxSessions }, (_, slot) => `session ${id} ${slot}`);
    return {
      checkAddress,
      checkPath,
      session: async (signal) => {
        const timer = patience?.ms === undefined ? undefined : setTimeout(patience.giveUp, patience.ms);
        const { release, lost } = await this.coordinator.lock(slots, signal).finally(() => clearTimeout(timer));
        const listener = patience && addAbortListener(lost, patience.giveUp);
        return () => {
          listener?.[Symbol.dispose]();
          return release();
        };
      },
      spareSession: async () => (await this.coordinator.tryLock(slots))?.release,
    };
  }
}
