import { findByName, widening, type Alteration, type ColumnNeed, type Evolution } from '@tidegate/engine/contract';
import { TidegateError, type LogicalType } from '@tidegate/job';
import type { ColumnSpec } from '../client/types.ts';
import { kuduTypeName, logicalTypeOf } from '../column-types.ts';
import type { Link } from './link.ts';
import { kuduTypeOf, MAX_COLUMNS } from './plan/columns.ts';

function alterationOf(
  { label, config: { timestamps } }: Link,
  columns: readonly ColumnSpec[],
  { name, type, was }: ColumnNeed,
): Alteration & { added?: ColumnSpec } {
  const [column, needed] = [findByName(columns, name), kuduTypeOf(type)];
  if (!needed) return { obstacle: 'Kudu has no type for it' };
  if (!column) {
    if (columns.length >= MAX_COLUMNS) return { obstacle: `a table of Kudu has at most ${MAX_COLUMNS} columns` };
    const statement = `ALTER TABLE ${label} ADD COLUMN ${name} ${kuduTypeName(needed)} NULL`;
    return { statement, added: { name, type: needed, isNullable: true } };
  }
  const before = was && kuduTypeOf(was);
  if (!before) return {};
  const held = (own: ColumnSpec['type']): LogicalType => logicalTypeOf(own, timestamps);
  const { to, obstacle } = widening(held(column.type), held(before), held(needed));
  return { obstacle: to ? 'Kudu cannot change the type of a column' : obstacle };
}

export async function evolutionOf(link: Link): Promise<Evolution | undefined> {
  const found = await link.use((client) => client.findTable(link.label));
  if (!found) return undefined;
  const apply = (need: ColumnNeed): Promise<Alteration> =>
    link.use(async (client) => {
      const table = await client.findTable(link.label);
      if (!table) return { obstacle: 'the table is gone' };
      const { added, ...alteration } = alterationOf(link, table.columns, need);
      if (!added) return alteration;
      link.context.fence?.();
      link.context.statement('kudu', alteration.statement ?? '');
      try {
        await client.addColumns(link.label, [added]);
        return alteration;
      } catch (error) {
        if (!(error instanceof TidegateError) || error.transient) throw error;
        return { obstacle: `the server refused: ${error.message}` };
      }
    });
  const plan = (need: ColumnNeed): Alteration => {
    const { statement, obstacle } = alterationOf(link, found.columns, need);
    return { statement, obstacle };
  };
  return { columns: found.columns.map(({ name }) => ({ name })), plan, apply };
}
