import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

const ESTABLISHED = '01';

function holds(pid: number, inodes: readonly string[]): boolean {
  const target = (fd: string): string => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return '';
    }
  };
  try {
    return readdirSync(`/proc/${pid}/fd`).some((fd) => inodes.includes(target(fd)));
  } catch {
    return false;
  }
}

/** Which of these processes has a connection from this local port. Only Linux tells. */
export function senderOf<T extends { pid: number | undefined }>(port: number, processes: readonly T[]): T | undefined {
  const local = `:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  const inodes = readFileSync('/proc/net/tcp', 'utf8')
    .split('\n')
    .filter((line) => line.includes(local))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, address, , state]) => address?.endsWith(local) && state === ESTABLISHED)
    .map((fields) => `socket:[${fields[9]}]`);
  return processes.find(({ pid }) => pid !== undefined && holds(pid, inodes));
}
