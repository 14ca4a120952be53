/** Tells which tables a query of joins and subqueries could be run on part by part, the others being whole. */
export class TableUses {
  private readonly uses: { table: string; isWhole: boolean }[] = [];
  private depth = 0;
  private isOpaque = false;
  /** The query has a join or a subquery. */
  isCombined = false;

  get tables(): string[] {
    return [...new Set(this.uses.map(({ table }) => table))];
  }

  /** Those that are read once, and never where a missing row would matter. */
  get rowByRow(): string[] {
    const isAlone = (table: string): boolean => this.uses.filter((use) => use.table === table).length === 1;
    return this.isOpaque ? [] : this.uses.flatMap(({ table, isWhole }) => (!isWhole && isAlone(table) ? table : []));
  }

  add(table: string): void {
    this.uses.push({ table, isWhole: this.depth > 0 });
  }

  /** A query of WITH is translated apart from the places that read it. */
  addIndirect(): void {
    this.isOpaque = true;
  }

  /** Translates a side of a join, or a subquery. `isWhole`: the result depends on rows that it does not have. */
  combine<T>(isWhole: boolean, translate: () => T): T {
    this.isCombined = true;
    this.depth += Number(isWhole);
    try {
      return translate();
    } finally {
      this.depth -= Number(isWhole);
    }
  }
}
