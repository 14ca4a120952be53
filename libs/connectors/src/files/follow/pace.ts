const [FIRST_FILES, MAX_FILES] = [100, 5000];
/** Well within a sink's time limit, such as that of a Kafka transaction. */
const BATCH_MS = 20_000;
const MAX_GROWTH = 4;

/** How many files a batch takes. Each costs time however small it is, so bytes alone do not bound a batch. */
export class Pace {
  files = FIRST_FILES;
  readonly #now: () => number;
  #running: { files: number; since: number } | undefined;

  constructor(now: () => number) {
    this.#now = now;
  }

  begin(files: number): void {
    this.#running = { files, since: this.#now() };
  }

  end(): void {
    const running = this.#running;
    this.#running = undefined;
    if (!running || running.files < this.files) return;
    const growth = Math.min(MAX_GROWTH, BATCH_MS / (this.#now() - running.since));
    this.files = Math.min(MAX_FILES, Math.max(FIRST_FILES, Math.floor(this.files * growth)));
  }
}
