import { replacePasswords } from '@tidegate/job';
import type { NativeJob, NativeStep } from '@tidegate/seatunnel';

const SYSTEMS: Record<string, string> = { sql: 'HIVE', file: 'S3' };

/** The job with `${env:NAME}` in place of each password and keytab, and those names. */
export function withoutPasswords(job: NativeJob): { job: NativeJob; variables: string[] } {
  const names = new Map<string, string>();
  function variableFor(password: string, system: string, option = 'password'): string {
    const name = `${system}_${option.toUpperCase()}`;
    const others = [...names.values()].filter((other) => other.startsWith(name)).length;
    if (!names.has(password)) names.set(password, others === 0 ? name : `${name}_${others + 1}`);
    return `\${env:${names.get(password)}}`;
  }
  function masked({ connection, ...options }: NativeStep): Partial<NativeStep> {
    const system = SYSTEMS[options.type] ?? options.type.toUpperCase();
    const secrets = ['password', 'keytab'].flatMap((option) => {
      const secret = typeof connection === 'object' ? connection[option] : undefined;
      return typeof secret === 'string' && secret !== ''
        ? [[option, variableFor(secret, system, option)] as const]
        : [];
    });
    const step = {
      ...options,
      connection: secrets.length > 0 ? { ...(connection as object), ...Object.fromEntries(secrets) } : connection,
    };
    return JSON.parse(JSON.stringify(step), (_, value: unknown) =>
      typeof value === 'string' ? replacePasswords(value, (written) => variableFor(written, 'SQL')) : value,
    ) as NativeStep;
  }
  const maskAll = (steps: NativeStep[]): NativeStep[] => steps.map((step) => ({ ...step, ...masked(step) }));
  const steps = {
    sources: maskAll(job.sources),
    ...(job.transforms && { transforms: maskAll(job.transforms) }),
    sinks: maskAll(job.sinks),
  };
  // The default of a variable that only a password used is that password.
  const text = JSON.stringify([steps, job.retry]);
  const params = Object.entries(job.params ?? {}).filter(([name]) => text.includes(`\${${name}}`));
  return {
    job: { ...job, params: params.length > 0 ? Object.fromEntries(params) : undefined, ...steps },
    variables: [...names.values()],
  };
}
