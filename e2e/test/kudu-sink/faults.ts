import type { KuduNode } from '@tidegate/lab';
import { expect, onTestFinished, vi } from 'vitest';
import { KuduTable } from '../../../libs/connectors/src/kudu/client/table.ts';

/** `around` is given the `nth` write to the table that any client of this process makes. */
function aroundWrite(table: string, nth: number, around: (write: () => Promise<unknown>) => Promise<unknown>) {
  const write = Reflect.get(KuduTable.prototype, 'write');
  let seen = 0;
  const spy = vi.spyOn(KuduTable.prototype, 'write').mockImplementation(async function (this: KuduTable, ...args) {
    if (this.name !== table || ++seen !== nth) return write.apply(this, args);
    spy.mockRestore();
    let writing: ReturnType<typeof write> | undefined;
    await around(() => (writing = write.apply(this, args)));
    return writing!;
  });
  onTestFinished(() => spy.mockRestore());
}

export const afterFirstWrite = (table: string, act: () => Promise<unknown>) =>
  aroundWrite(table, 1, (write) => write().then(act));

/** Kills the nodes when the table has taken one batch and the next is on its way. The result waits until they are back. */
export function restartInMidLoad(table: string, ...nodes: KuduNode[]) {
  let restarting: Promise<unknown> | undefined;
  aroundWrite(table, 2, (write) => {
    const writing = write();
    restarting = Promise.all(nodes.map((node) => node.restart()));
    return writing;
  });
  return async () => {
    expect(restarting, 'the load had no second batch').toBeDefined();
    await restarting;
  };
}
