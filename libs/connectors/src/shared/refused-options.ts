import type * as z from 'zod';

/** What other sinks take, by option or by `option=value`, with the reason and the remedy. */
export type RefusedOptions = Record<string, readonly [message: string, hint: string]>;

export const sqlOptionsRefusedBy = (system: string): RefusedOptions => ({
  pre_sql: [`${system} has no SQL`, 'Remove it.'],
  post_sql: [`${system} has no SQL`, 'Remove it.'],
  check_sql: [`${system} has no SQL`, 'Use an assert sink.'],
});

/** For `z.preprocess`: says why such an option is not taken, where it would only be called unknown. */
export function refusingByName(options: RefusedOptions): (written: unknown, context: z.RefinementCtx) => unknown {
  const refused = new Map(Object.entries(options));
  return (written, context) => {
    for (const [option, value] of Object.entries(typeof written === 'object' ? (written ?? {}) : {})) {
      const [message, hint] =
        refused.get(option) ?? refused.get(`${option}=${typeof value === 'string' ? value : ''}`) ?? [];
      if (message) context.addIssue({ code: 'custom', path: [option], message, params: { hint } });
    }
    return written;
  };
}
