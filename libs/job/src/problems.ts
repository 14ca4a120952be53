import * as z from 'zod';
import type { JobDocument, Path, Problem } from './document.ts';
import { suggestName } from './suggest.ts';

const SEE_REFERENCE = 'docs/connectors.md, docs/jobs.md and docs/tasks.md list every option.';

/** The schemas that `schema` may hand a value to, itself included. */
function alternatives(schema: z.core.$ZodType): z.core.$ZodType[] {
  const def = (schema as z.core.$ZodTypes)._zod.def;
  if (def.type === 'union') return def.options.flatMap(alternatives);
  if (def.type === 'pipe') return [def.in, def.out].flatMap(alternatives);
  return 'innerType' in def ? alternatives(def.innerType) : [schema];
}

function schemasAt(schema: z.core.$ZodType, [key, ...rest]: Path): z.core.$ZodType[] {
  if (key === undefined) return alternatives(schema);
  return alternatives(schema).flatMap((option) => {
    const def = (option as z.core.$ZodTypes)._zod.def;
    const child =
      def.type === 'object'
        ? def.shape[String(key)]
        : def.type === 'array'
          ? def.element
          : def.type === 'record'
            ? def.valueType
            : undefined;
    return child ? schemasAt(child, rest) : [];
  });
}

function explain(issue: z.core.$ZodIssue, schema: z.ZodType, parent: Path): Problem[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    const known = schemasAt(schema, path).flatMap((option) =>
      option instanceof z.ZodObject ? Object.keys(option.shape) : [],
    );
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: 'unknown option',
      hint: suggestName(key, known),
    }));
  }
  if (issue.code === 'invalid_union') {
    // A branch that objects to something inside the value is the one that the user meant.
    const meant = issue.errors.find((issues) =>
      issues.some((inner) => inner.path.length > 0 || inner.code === 'unrecognized_keys'),
    );
    if (meant) return meant.flatMap((inner) => explain(inner, schema, path));
  }
  const hint: unknown = issue.code === 'custom' ? issue.params?.['hint'] : undefined;
  if (typeof hint === 'string') return [{ path, message: issue.message, hint }];
  const choices = issue.code === 'invalid_value' ? issue.values.map(String) : undefined;
  if (issue.input === undefined && issue.code !== 'custom') {
    return [{ path, message: 'is required', hint: choices ? `Choose from: ${choices.join(', ')}.` : SEE_REFERENCE }];
  }
  if (choices && typeof issue.input === 'string') {
    return [{ path, message: `"${issue.input}" is not allowed`, hint: suggestName(issue.input, choices) }];
  }
  return [{ path, message: issue.message.replace(/^Invalid input: /, ''), hint: SEE_REFERENCE }];
}

/** Validates `value`, which lies at `at` in the job, and puts what is wrong in the user's terms. */
export function validate<T>(document: JobDocument, schema: z.ZodType<T>, value: unknown, at: Path): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const problems = result.error.issues
    .flatMap((issue) => explain(issue, schema, []))
    .map((problem) => ({ ...problem, path: [...at, ...problem.path] }));
  // A misspelt option is also a missing one; the spelling is what the user needs.
  const typos = problems.filter(({ message }) => message === 'unknown option');
  throw document.refuse(typos.length > 0 ? typos : problems);
}
