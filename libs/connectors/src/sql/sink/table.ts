import type { TargetColumn } from '@tidegate/engine/contract';
import type { ScalarType } from '@tidegate/job';
import type { TableName } from '../names.ts';

/** What a column's type, or that of its items, holds unchanged. */
export interface Capacity {
  type: ScalarType;
  /** The smallest and largest value, where `type` alone allows more. */
  range?: [min: string, max?: string];
  /** The times that every version of the server holds, where `type` alone allows more. */
  timeRange?: [string, string];
  /** How many fractional digits a float, or a text that is a time, may have. Below 0, the zeros that end a number. */
  digits?: number;
  maxCharacters?: number;
  maxBytes?: number;
  /** CHAR(n) drops trailing spaces, and BINARY(n) fills up to `maxBytes` with zeros. */
  isPadded?: boolean;
  /** The only spellings that the server is sure to take as they are meant. */
  pattern?: string;
  /** A pattern for the characters that it cannot store, and their name. */
  lacks?: [pattern: string, name: string];
  respelled?: 'case' | 'freely';
  /** A float that has neither NaN nor infinity. */
  isFinite?: boolean;
  /** `numeric` is one of any size. */
  form?: 'json' | 'bit' | 'numeric';
}

export interface TableColumn extends TargetColumn {
  /** As the server spells it. */
  type: string;
  /** The type with its collation, for a work table. */
  definition: string;
  /** Absent where the type cannot be loaded. */
  capacity?: Capacity;
  isArray?: boolean;
  /** Of an enum that `capacity` does not tell from other text. */
  members?: string[];
  isNullable: boolean;
  /** The server numbers it. `always`: no UPDATE may set it. */
  counter?: 'default' | 'always';
  /** Its default, as SQL. */
  defaultSql?: string;
  /** Of a generated column. */
  expression?: string;
}

/** A foreign key that points at the table. */
export interface Reference {
  child: TableName;
  from: string[];
  to: string[];
  /** A deletion would change rows of `child` that row-level security may hide from the account. */
  isVeiled?: boolean;
}

export interface Table {
  name: TableName;
  /** Differs once the table has been dropped and created again. */
  incarnation: string;
  columns: TableColumn[];
  /** The unique indexes over whole columns and all rows, the primary key first. */
  keys: string[][];
  references: Reference[];
  /** Why it cannot be loaded in one transaction, to follow its name, and the remedy. */
  obstacle?: { reason: string; hint: string };
}

export const namesOf = (columns: readonly { name: string }[]): string[] => columns.map(({ name }) => name);
/** A scope names the target's columns alone, so those that are joined to it go by their place. */
export const placed = (at: number): string => `_tidegate_${at}`;
export const isSameTable = (a: TableName, b: TableName): boolean => a.database === b.database && a.table === b.table;

/** The columns that an INSERT may fill. */
export const storedColumns = ({ columns }: Pick<Table, 'columns'>): TableColumn[] =>
  columns.filter(({ filledBy }) => filledBy !== 'computed');

/** The first key that tells every row from the others by these columns alone. One that is referred to comes first. */
export function keyAmong({ keys, columns, references }: Table, names: readonly string[]): string[] | undefined {
  const usable = columns.filter(({ name, isNullable }) => names.includes(name) && !isNullable);
  const whole = keys.filter((key) => key.every((name) => namesOf(usable).includes(name)));
  return whole.find((key) => references.some(({ to }) => to.join() === key.join())) ?? whole[0];
}

/** The first of the columns that the table no longer has in that type. */
export function changedColumn(now: Table, columns: readonly TableColumn[]): TableColumn | undefined {
  return columns.find(
    ({ name, definition }) => !storedColumns(now).some((own) => own.name === name && own.definition === definition),
  );
}
