const MAX_NOTES = 1000;

/** Lets a note through unless this batch or the one before has made it already. */
export class FreshNotes {
  private earlier = new Set<string>();
  private current = new Set<string>();

  isFresh(text: string): boolean {
    const isKnown = this.earlier.has(text) || this.current.has(text);
    if (this.current.size >= MAX_NOTES) this.nextBatch();
    this.current.add(text);
    return !isKnown;
  }

  nextBatch(): void {
    [this.earlier, this.current] = [this.current, new Set()];
  }
}
