import type { Message, System } from './tap.ts';

/** `publish` and `confirm` lie after the saved decision, and before the saved outcome. */
export const STEPS = ['plan', 'stage', 'verify', 'publish', 'confirm', 'clean-up'] as const;
export type Step = (typeof STEPS)[number];

/** The name that the workload's `check_sql` gives its count. */
export const CHECK_MARK = 'chaos_check';

/** The first that matches counts. What could belong to several steps has none. */
const SIGNS: Record<System, [Step, RegExp][]> = {
  clickhouse: [
    ['confirm', /\nRENAME TABLE \S+_old`/],
    ['publish', /query_id=_tidegate_\w+_publish\b/],
    ['clean-up', /\nDROP TABLE IF EXISTS \S+_(split\d+|staging)`|startsWith\(name, '_tidegate_'\)/],
    ['plan', /\nCREATE TABLE IF NOT EXISTS \S+_staging`/],
    ['verify', /\n(TRUNCATE|ALTER) TABLE \S+_staging`|\nSELECT .*FROM \S+_staging`/s],
    ['confirm', new RegExp(CHECK_MARK)],
    ['stage', /_split\d+`|default_format=Parquet/],
  ],
  hdfs: [
    ['confirm', /op=RENAME&destination=[^&]*_kept_/],
    ['publish', /_tidegate_.*op=RENAME&destination=(?![^&]*_tidegate_)|^(?!.*_tidegate_.*op=).*op=RENAME/],
    ['stage', /op=(OPEN|CREATE)&.*namenoderpcaddress=/],
    ['clean-up', /_tidegate_\w+\?op=DELETE/],
    ['plan', /_source\/dt=[\d-]+\?op=LISTSTATUS/],
  ],
  hive: [
    ['publish', /(ALTER|ANALYZE) TABLE \S+_target`/],
    ['clean-up', /DROP TABLE IF EXISTS \S+tidegate_scratch_/],
    ['plan', /DESCRIBE FORMATTED \S+_source`|(CREATE EXTERNAL|INSERT \w+) TABLE \S+tidegate_scratch_/],
  ],
  postgres: [
    ['publish', /INSERT INTO "public"."JournalEntry".*"state":"decided"/s],
    ['confirm', /INSERT INTO "public"."JournalEntry".*"state":"(confirmed|finished)"/s],
    ['confirm', /INSERT INTO "public"."Verification"/],
    ['plan', /INSERT INTO "public"."(JournalEntry|Split)"/],
    ['stage', /UPDATE "public"."Split" SET [^\0]*"finishedAt" = /],
    ['clean-up', /DELETE FROM "public"."JournalEntry"/],
  ],
};

export const stepOf = ({ system, text }: Message): Step | undefined =>
  SIGNS[system].find(([, sign]) => sign.test(text))?.[0];

const CHANGES: Record<System, RegExp> = {
  clickhouse: /\n(ALTER|CREATE|DROP|INSERT|RENAME|TRUNCATE) |query=INSERT/,
  hdfs: /op=(CREATE|DELETE|RENAME)/,
  hive: /(ALTER|DROP) TABLE/,
  postgres: /./,
};

export const isChange = ({ system, text }: Message): boolean => CHANGES[system].test(text);

/** Its reply goes to the worker's disk. */
export const isDownload = ({ text }: Message): boolean => /op=OPEN&|default_format=Parquet/.test(text);
