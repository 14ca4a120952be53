import { TidegateError } from '@tidegate/job';
import type { Finding } from './compare-profiles.ts';

const RUN_AGAIN =
  'Run the job again; if the source was not changing meanwhile, set verify: full to see the rows that differ.';

export function refuseMismatch(findings: readonly Finding[], table: string, outcome: string, advice = RUN_AGAIN): void {
  const mismatches = findings.filter(({ status }) => status === 'mismatched');
  const [first] = mismatches;
  if (!first) return;
  const why = first.source === first.target && first.reason ? ` (${first.reason})` : '';
  const more = mismatches.length > 1 ? `, and ${mismatches.length - 1} more did not match` : '';
  throw new TidegateError(
    'check_failed',
    `the check "${first.name}" of ${table} expected ${first.source} but found ${first.target}${why}${more}`,
    {
      hint: `${outcome} ${first.name.startsWith('check_sql') ? 'Check that the query covers exactly the rows of this run.' : advice}`,
    },
  );
}
