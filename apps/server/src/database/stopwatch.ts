/** Milliseconds since it was started. */
export type Stopwatch = () => number;

/** The monotonic clock cannot be set back, but stands still while a machine sleeps. So both clocks are asked. */
export function startStopwatch(): Stopwatch {
  const [monotonic, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - monotonic, Date.now() - wall);
}
