import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments } from 'yaml';

export const CHART = fileURLToPath(new URL('../../../helm', import.meta.url));

export const hasHelm = spawnSync('helm', ['version']).status === 0;
if (!hasHelm) console.warn('The tests of the Helm chart are skipped: helm is not on the PATH.');

export function helm(args: string[], values: object) {
  const input = JSON.stringify({ image: { repository: 'example/tidegate' }, ...values });
  const { status, stdout, stderr } = spawnSync('helm', [...args, CHART, '--values', '-'], { input, encoding: 'utf8' });
  if (status !== 0) throw new Error(stderr + stdout);
  return stdout;
}

export const isHook = (object) => object.metadata.annotations?.['helm.sh/hook'] !== undefined;
export const containerOf = (workload) => workload.spec.template.spec.containers[0];

/** The objects of the release `etl`. */
export function render(values: object) {
  const objects = parseAllDocuments(helm(['template', 'etl'], values)).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() ?? [];
  });
  const all = (kind: string) => objects.filter((object) => object.kind === kind);
  const one = (kind: string, suffix = '') =>
    all(kind).find(({ metadata }) => metadata.name === `etl-tidegate${suffix}`);
  return { objects, all, one };
}

/** What the kubelet would give the container, where these objects exist. */
export function environmentOf(workload, existing): Record<string, string> {
  const entries = containerOf(workload).env.flatMap(({ name, value, valueFrom }) => {
    if (!valueFrom) return [[name, value]];
    const { name: secretName, key, optional } = valueFrom.secretKeyRef;
    const secret = existing.find(({ kind, metadata }) => kind === 'Secret' && metadata.name === secretName);
    if (secret?.data[key] !== undefined) return [[name, Buffer.from(secret.data[key], 'base64').toString()]];
    if (optional) return [];
    throw new Error(`there is no ${key} in a Secret ${secretName}`);
  });
  return Object.fromEntries(entries);
}
