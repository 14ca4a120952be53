import { type ErrorCode, TidegateError } from '@tidegate/job';

/** The server refused a statement or failed while running it. The session is still usable. */
export class SqlError extends TidegateError {
  /** The server's words, causes included, for telling failures apart. */
  readonly detail: string;

  constructor(detail: string) {
    const [, code, hint] = KINDS.find(([pattern]) => pattern.test(detail)) ?? OTHER;
    super(code, `Hive: ${withoutStack(detail)}`, { hint, transient: code === 'connection_failed' });
    this.detail = detail;
  }
}

type Kind = readonly [RegExp, ErrorCode, hint: string];

const KINDS: Kind[] = [
  [
    /Invalid (Session|Operation)Handle/i,
    'connection_failed',
    'The server restarted or ended the session. Run the job again.',
  ],
  [
    /Table not found|Table or view not found|TABLE_OR_VIEW_NOT_FOUND|Database does not exist|SCHEMA_NOT_FOUND|Could not resolve (table|path)/i,
    'not_found',
    'Check the name, and write it as database.table.',
  ],
  [
    /AccessControlException|Permission denied|Authori[sz]ation ?(Exception|failed)|does not have privileges/i,
    'access_denied',
    'Ask for this right, or use another account.',
  ],
  [
    /Cannot modify .* at runtime/i,
    'access_denied',
    'Remove the setting, or have it added to hive.security.authorization.sqlstd.confwhitelist.append.',
  ],
  [
    /ParseException|SemanticException|AnalysisException|SQLSTATE: 42/,
    'bad_job',
    'Correct the SQL; it should run as it is in Beeline.',
  ],
];
const OTHER: Kind = [/^/, 'source_failed', "The server's log has the details."];
const MAX_MESSAGE_LENGTH = 700;

export function withoutStack(detail: string): string {
  const tidy = (line: string): string =>
    line
      .replaceAll(
        /Error (while (compiling|processing) statement|running query): |FAILED: |\b(?:[a-z]\w*\.){2,}\w*(?:Exception|Error): /g,
        '',
      )
      .trim()
      .slice(0, MAX_MESSAGE_LENGTH);
  const lines = detail.split('\n');
  const first = tidy(lines.find((line) => line.trim() !== '') ?? 'the statement failed');
  const cause = tidy(lines.findLast((line) => line.startsWith('Caused by: '))?.slice('Caused by: '.length) ?? '');
  if (cause === '' || first.includes(cause)) return first;
  // A failed task's first line is a list of vertex and attempt ids.
  return `${first.replace(/\. Vertex failed.*/, '')}: ${cause}`;
}
