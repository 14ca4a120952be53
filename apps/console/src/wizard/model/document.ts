import { columnRulesSchema, DRIFT_POLICIES, REJECTS, scopeSchema, type ColumnRules, type Scope } from '@tidegate/job';
import { UNCONNECTED_TYPES } from '@tidegate/job/task';
import {
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  stringify,
  visit,
  YAMLSeq,
  type Document,
} from 'yaml';
import * as z from 'zod';
import { isEndless } from './endless.ts';

export type Path = readonly (string | number)[];
export const SOURCE = ['sources', 0] as const;
export const SINK = ['sinks', 0] as const;
export const REJECTS_SINK = ['sinks', 1] as const;

const literal = z.union([z.string(), z.number()]).transform(String);
const list = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.preprocess((value) => [value ?? []].flat(), z.array(item));
const wiring = { name: z.string().optional(), from: z.string().optional() };
const step = {
  ...wiring,
  type: z
    .string()
    // The forms know a step by its datasource, and that of a tail is one of files.
    .refine((type) => !UNCONNECTED_TYPES.includes(type) && type !== 'tail')
    .optional(),
  connection: literal.optional(),
  table: literal.optional(),
  path: literal.optional(),
};

const byColumn = z.record(z.string(), z.string()).optional();
const readsRejects = ({ from }: { from?: string | undefined }): boolean => from?.split('.').at(-1) === REJECTS;

const checkSchema = z.union([
  z.string(),
  z.object({ source: z.string(), target: z.string(), tolerance: literal.optional() }),
]);
export type Check = z.output<typeof checkSchema>;

/** What the forms can show. It is lenient, since a draft is incomplete for most of its life. */
const shapeSchema = z.object({
  name: literal.default(''),
  description: literal.default(''),
  timezone: z.string().default('UTC'),
  interval: z.string().optional(),
  schedule: z.object({ cron: z.string().default(''), deadline: literal.optional() }).optional(),
  wait_for: z.object({ partition: z.boolean().optional() }).optional(),
  compare: z.object({ cron: z.string().default(''), repair: z.boolean().optional() }).optional(),
  schema_drift: z.enum(DRIFT_POLICIES).optional(),
  stream: z.object({ every: literal, max_rows: literal, max_megabytes: literal }).partial().optional(),
  max_lag: z.object({ rows: literal, time: literal }).partial().optional(),
  alerts: list(literal),
  sources: z
    .array(
      z.looseObject({
        ...step,
        query: z.string().optional(),
        // Every form is about one table.
        tables: z.never().optional(),
        partition: z.record(z.string(), z.unknown()).optional(),
        filter: z.record(z.string(), z.unknown()).optional(),
        split: z.looseObject({ column: literal.optional(), count: literal.optional() }).optional(),
        incremental: z
          .looseObject({ cursor: literal.optional(), key: list(literal).optional(), lookback: literal.optional() })
          .optional(),
        compare: z.looseObject({ key: list(literal).optional() }).optional(),
        states: byColumn,
        schema: byColumn,
        fields: byColumn,
        time_formats: byColumn,
        event_time: z.looseObject({ field: z.string().optional(), columns: byColumn }).optional(),
      }),
    )
    .max(1)
    .default([]),
  transforms: z.array(z.looseObject({ ...wiring, type: z.string() })).default([]),
  sinks: z
    .tuple([
      z
        .looseObject({
          ...step,
          mode: z.string().optional(),
          scope: scopeSchema.optional(),
          columns: columnRulesSchema.default({}),
          pre_sql: list(z.union([z.string(), z.looseObject({ sql: z.string() })])),
          check_sql: list(checkSchema),
        })
        .refine((sink) => !readsRejects(sink))
        .optional(),
      z.looseObject(step).refine(readsRejects).optional(),
    ])
    .default([]),
});
type Shape = z.output<typeof shapeSchema>;

export interface TaskView extends Omit<Shape, 'sources' | 'sinks'> {
  source: Shape['sources'][number];
  sink: NonNullable<Shape['sinks'][0]>;
  /** The sink of the records that cannot be read. */
  rejects?: Shape['sinks'][1];
}
export type TransformView = Shape['transforms'][number];
export type { ColumnRules, Scope };

/** A task file that is edited in place, so that its comments and the options without a form survive. */
export class TaskFile {
  readonly #document: Document;
  readonly #isPlain: boolean;

  constructor(text: string) {
    let hasAlias = false;
    this.#document = parseDocument(text);
    visit(this.#document, {
      Alias: () => void (hasAlias = true),
      // As on the server, 007 and 1.10 mean what was written.
      Scalar(_, node) {
        if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source;
      },
    });
    this.#isPlain = !hasAlias && this.#document.errors.length === 0;
  }

  /** Undefined if the forms cannot show it. */
  get shown(): TaskView | undefined {
    const shape = this.#isPlain ? shapeSchema.safeParse(this.#document.toJS()).data : undefined;
    if (!shape) return undefined;
    const { sources, sinks, ...task } = shape;
    return {
      ...task,
      source: sources[0] ?? {},
      sink: sinks[0] ?? { columns: {}, pre_sql: [], check_sql: [] },
      rejects: sinks[1],
    };
  }

  /** Also where the forms cannot show it. */
  get isStream(): boolean {
    const sources = this.#document.get('sources');
    return (
      isSeq(sources) &&
      sources.items.some((source) => isMap(source) && isEndless(source.toJSON() as Record<string, unknown>))
    );
  }

  get view(): TaskView {
    const { shown } = this;
    if (!shown) throw new Error('a form edited a task that it cannot show');
    return shown;
  }

  get text(): string {
    return this.#document.toString({ lineWidth: 0, singleQuote: true });
  }

  /** Only what the rows after so many transforms depend on, so that other edits leave it the same. */
  upTo(count: number): string {
    const { timezone, params, interval, schedule, sources } = this.#document.toJS() as Record<string, unknown>;
    const transforms = this.view.transforms.slice(0, count);
    return stringify({ timezone, params, interval, schedule, sources, transforms }, { lineWidth: 0 });
  }

  /** Makes the chain anew. A number stands for the step that was in that place, with its comments. */
  arrange(steps: readonly (number | TransformView)[]): void {
    const document = this.#document;
    const old = document.get('transforms', true);
    const list = isSeq(old) ? old : new YAMLSeq();
    // The comment above the first item is kept as the list's own.
    if (isNode(list.items[0]) && list.commentBefore) {
      list.items[0].commentBefore = list.commentBefore;
      list.commentBefore = undefined;
    }
    list.items = steps.map((item) => (typeof item === 'number' ? list.items[item] : document.createNode(item)));
    list.flow = false;
    if (steps.length === 0) document.delete('transforms');
    else if (!old && isMap(document.contents)) {
      const { items } = document.contents;
      const sources = items.findIndex(({ key }) => String(key) === 'sources');
      items.splice(sources + 1, 0, document.createPair('transforms', list));
    }
  }

  /** Undefined removes the option, and the mapping that this leaves empty. */
  set(path: Path, value: unknown): void {
    const document = this.#document;
    const old = document.getIn(path, true);
    if (JSON.stringify(old) === JSON.stringify(value)) return;
    if (value === undefined) {
      document.deleteIn(path);
      const parent = document.getIn(path.slice(0, -1), true);
      if (path.length > 1 && typeof path.at(-2) === 'string' && isMap(parent) && parent.items.length === 0)
        this.set(path.slice(0, -1), undefined);
      return;
    }
    const node = document.createNode(value, { aliasDuplicateObjects: false });
    if (isCollection(node)) node.flow = !path.includes('check_sql') && !path.includes('pre_sql') && path.length > 2;
    if (isNode(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore });
    document.setIn(path, node);
  }

  /** Sets the entries one by one, so that those that stay keep their comments. */
  setEntries(path: Path, entries: Record<string, unknown>): void {
    const old = this.#document.getIn(path, true);
    const keys = isMap(old) ? old.items.map(({ key }) => String(isScalar(key) ? key.value : key)) : [];
    for (const [key, value] of Object.entries(entries)) this.set([...path, key], value);
    for (const key of keys) if (!Object.hasOwn(entries, key)) this.set([...path, key], undefined);
  }

  /** A list of one is written without its dash. */
  setList(path: Path, items: readonly unknown[]): void {
    const old = this.#document.getIn(path, true);
    if (isCollection(old) && !isMap(old) && old.items.length === items.length)
      items.forEach((item, at) => this.set([...path, at], item));
    else this.set(path, items.length > 1 ? items : items[0]);
  }
}
