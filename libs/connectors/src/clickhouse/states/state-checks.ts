import { BUILT_ROWS } from '@tidegate/engine/contract';
import type { Load } from '../plan/load-plan.ts';
import { workTable } from '../publish/work-tables.ts';
import type { Server } from '../server/server.ts';
import type { Settings } from '../server/settings.ts';
import type { Totals } from './digest.ts';
import { inspectBytes } from './inspect.ts';
import { INTAKE, sqlOf, stateColumns, type StateColumn } from './intake.ts';
import { countStagedIds, tallyRows, tallyStates, type Tallies } from './tallies.ts';

/** States take many times the memory that the server counts for them. So a part is written for this much of their input. */
const [LEAST_PART_BYTES, MOST_PART_BYTES] = [8 * 2 ** 20, 48 * 2 ** 20];
/** Smaller parts are built faster, and keep both threads busy to the end. */
const PARTS = 16;
const SMALLEST_STATE_BYTES = 48;
const MOST_BLOCK_ROWS = 8192;

/** Checks what goes into a load's states on one server, and what has become of it. */
export class StateChecks {
  private readonly server: Server;
  private readonly load: Load;
  private readonly inputs = new Map<string, Totals>();

  constructor(server: Server, load: Load) {
    this.server = server;
    this.load = load;
  }

  /** Reads the intake, refuses damaged bytes, and returns the settings for building its states. */
  async inspect(): Promise<Settings> {
    const { server, load } = this;
    this.inputs.clear();
    // A sketch of ids is compared row by row, and needs no totals.
    const totalled = stateColumns(load).filter(({ state }) => state.type.kind !== 'sketch' || state.encoding !== 'ids');
    for (const column of totalled) await this.inputOf(column);
    const bytes = stateColumns(load).map((column) => `sum(byteSize(${sqlOf(column)}))`);
    const [[total, rows] = []] = await server.rows(
      `SELECT ${bytes.join(' + ')}, greatest(count(), 1) FROM ${workTable(load, INTAKE)}`,
      { quiet: true },
    );
    const perRow = Math.max(SMALLEST_STATE_BYTES, Number(total) / Number(rows));
    const partBytes = Math.min(MOST_PART_BYTES, Math.max(LEAST_PART_BYTES, (perRow * Number(rows)) / PARTS));
    const partRows = Math.ceil(partBytes / perRow);
    return {
      max_block_size: Math.min(partRows, MOST_BLOCK_ROWS),
      min_insert_block_size_rows: partRows,
      max_insert_threads: 2,
    };
  }

  async compare(): Promise<Tallies> {
    const { server, load } = this;
    const { rows, hash } = await tallyRows(server, load);
    const built: Tallies = { [BUILT_ROWS]: rows, 'built row hash': hash };
    for (const column of stateColumns(load)) {
      const tallies = await tallyStates(server, load, column, () => this.inputOf(column));
      for (const [figure, tally] of Object.entries(tallies)) built[`${column.measure.name}: ${figure}`] = tally;
    }
    return built;
  }

  private async inputOf(column: StateColumn): Promise<Totals> {
    const read = column.state.encoding === 'ids' ? countStagedIds : inspectBytes;
    const totals = this.inputs.get(column.measure.name) ?? (await read(this.server, this.load, column));
    this.inputs.set(column.measure.name, totals);
    return totals;
  }
}
