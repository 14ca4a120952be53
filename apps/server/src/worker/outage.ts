/**
 * Notes whether Postgres has failed a step. The engine reports that as the run's failure, but it says nothing of the
 * run, and a write may have been committed all the same. So such a step is repeated, from what Postgres then holds.
 */
export class Outage {
  private failure: Error | undefined;

  /** The same calls, watched. */
  watch<Calls extends object>(calls: Calls): Calls {
    const watched =
      (call: (...given: unknown[]) => Promise<unknown>) =>
      (...given: unknown[]): Promise<unknown> =>
        call.apply(calls, given).catch((error: unknown) => {
          const isCancelled = given.some((argument) => argument instanceof AbortSignal && argument.aborted);
          if (!isCancelled) this.failure ??= error as Error;
          throw error;
        });
    return new Proxy(calls, {
      get(target, name) {
        const member: unknown = Reflect.get(target, name);
        return typeof member === 'function' ? watched(member as () => Promise<unknown>) : member;
      },
    });
  }

  rethrow(): void {
    if (this.failure) throw this.failure;
  }
}
