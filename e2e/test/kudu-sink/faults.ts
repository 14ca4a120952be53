import type { KuduNode } from '@tidegate/lab';
import { expect, onTestFinished, vi } from 'vitest';
import { KuduTable } from '../../../libs/connectors/src/kudu/client/table.ts';
import type { Operation, Row } from '../../../libs/connectors/src/kudu/client/types.ts';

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

/** Kudu seems to take the first write of this kind, but `spoil` has changed its rows on the way. */
export function spoilWrite(table: string, operation: Operation, spoil: (rows: readonly Row[]) => Row[]) {
  const write = Reflect.get(KuduTable.prototype, 'write');
  const spy = vi.spyOn(KuduTable.prototype, 'write').mockImplementation(function (this: KuduTable, ...args) {
    if (this.name !== table || args[0] !== operation) return write.apply(this, args);
    spy.mockRestore();
    return write.call(this, operation, args[1], spoil(args[2]));
  });
  onTestFinished(() => spy.mockRestore());
}
