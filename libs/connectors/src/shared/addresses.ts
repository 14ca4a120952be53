const ADDRESS = /^([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?$/;
const MAX_PORT = 65_535;

export interface Address {
  /** An IPv6 address has no brackets. */
  host: string;
  port: number;
}

/** Reads `host1:port,host2`. Empty if any is malformed. */
export function addressesIn(list: string, defaultPort: number): Address[] {
  const addresses = list.split(',').map((written) => {
    const [, host = '', port = defaultPort] = ADDRESS.exec(written.trim()) ?? [];
    return { host: host.replaceAll(/[[\]]/g, ''), port: Number(port) };
  });
  return addresses.every(({ host, port }) => host !== '' && port >= 1 && port <= MAX_PORT) ? addresses : [];
}

export const addressText = ({ host, port }: Address): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;
