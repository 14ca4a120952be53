import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { environmentSchema, Settings } from '../../../apps/server/src/settings.ts';
import { CHART, containerOf, environmentOf, hasHelm, helm, isHook, render } from './chart.ts';

const read = (path: string) => readFileSync(join(CHART, path), 'utf8');
const secrets = {
  DATABASE_URL: 'postgres://tidegate:p%22$w@db.example.com/tidegate',
  TIDEGATE_SECRET_KEYS: Buffer.alloc(32).toString('base64'),
  REDIS_URL: 'redis://queue.example.com',
  TIDEGATE_SPOOL: 's3://key:secret@spool/tidegate',
  TIDEGATE_ADMIN_EMAIL: 'admin@example.com',
  TIDEGATE_ADMIN_PASSWORD: 'a: "b"\n{{ c }}',
  TIDEGATE_SMTP_URL: 'smtps://mail.example.com',
  TIDEGATE_OIDC_CLIENT_SECRET: 'client',
  TIDEGATE_METRICS_TOKEN: 'scraper',
};
const FULL = {
  secrets,
  settings: { TIDEGATE_LOG_LEVEL: 'warn' },
  krb5Conf: '[libdefaults]\n\tdefault_realm = EXAMPLE.COM\n',
  ingress: { enabled: true, host: 'etl.example.com', tlsSecret: 'tls' },
  pod: { labels: { team: 'data' } },
  workers: {
    default: { autoscaling: { enabled: true, maxReplicas: 7 } },
    dmz: {
      replicas: 0,
      pools: ['dmz', 'oracle'],
      drainSeconds: 600,
      settings: { TIDEGATE_STREAMS: 0 },
      disruptionBudget: { enabled: false },
      pod: { nodeSelector: { zone: 'dmz' } },
    },
  },
};

test("the chart has the package's version", () => {
  expect(parse(read('Chart.yaml')).appVersion).toBe(JSON.parse(read('../package.json')).version);
});

describe.skipIf(!hasHelm)('the chart', () => {
  let full: ReturnType<typeof render>;
  beforeAll(() => void (full = render(FULL)));
  const released = () => full.objects.filter((object) => !isHook(object));
  const settingsOf = (suffix: string) => new Settings(environmentOf(full.one('Deployment', suffix), released())).env;
  const selected = (labels: object) =>
    [...full.all('Deployment'), ...full.all('Job')]
      .filter(({ spec }) =>
        Object.entries(labels).every(([key, value]) => spec.template.metadata.labels[key] === value),
      )
      .map(({ metadata }) => metadata.name);

  test('passes helm lint, and renders the same each time', () => {
    expect(helm(['lint', '--strict'], FULL)).toContain('0 chart(s) failed');
    expect(render(FULL).objects).toEqual(full.objects);
  });

  test('scales each role and pool apart, and sends requests only to the api', () => {
    const deployments = full.all('Deployment');
    expect(deployments.map((own) => [own.metadata.name, own.spec.replicas, containerOf(own).args.join(' ')])).toEqual([
      ['etl-tidegate-api', 2, 'serve --role api'],
      ['etl-tidegate-scheduler', 2, 'serve --role scheduler'],
      ['etl-tidegate-worker-default', undefined, 'serve --role worker'],
      ['etl-tidegate-worker-dmz', 0, 'serve --role worker'],
    ]);
    expect(deployments.map(({ spec }) => spec.template.spec.nodeSelector?.zone)).toEqual([...Array(3), 'dmz']);
    expect(full.all('HorizontalPodAutoscaler').map(({ spec }) => spec)).toMatchObject([
      { scaleTargetRef: { name: 'etl-tidegate-worker-default' }, minReplicas: 2, maxReplicas: 7 },
    ]);
    expect(full.all('PodDisruptionBudget')).toHaveLength(3);
    for (const { metadata, spec } of [...deployments, ...full.all('PodDisruptionBudget')])
      expect(selected(spec.selector.matchLabels)).toEqual([metadata.name]);
    expect(selected(full.one('Service').spec.selector)).toEqual(['etl-tidegate-api']);
    expect(full.one('Ingress').spec.rules[0].http.paths[0].backend.service.name).toBe('etl-tidegate');
  });

  test('gives the server settings that it knows and accepts, and each role only its own secrets', () => {
    for (const deployment of full.all('Deployment')) {
      const environment = environmentOf(deployment, released());
      expect(Object.keys(environmentSchema.shape)).toEqual(expect.arrayContaining(Object.keys(environment)));
      const { TIDEGATE_PORT, TIDEGATE_DRAIN_SECONDS } = new Settings(environment).env;
      const { ports, lifecycle } = containerOf(deployment);
      expect(ports).toEqual([{ name: 'http', containerPort: TIDEGATE_PORT }]);
      const needed = Number(lifecycle?.preStop.exec.command[1] ?? 0) + TIDEGATE_DRAIN_SECONDS + 5;
      expect(deployment.spec.template.spec.terminationGracePeriodSeconds).toBeGreaterThan(needed);
    }
    expect(environmentOf(full.one('Deployment', '-api'), released())).toMatchObject(secrets);
    expect(settingsOf('-api')).toMatchObject({ TIDEGATE_URL: 'https://etl.example.com', TIDEGATE_PROXIES: 1 });
    expect(settingsOf('-worker-default')).toMatchObject({ TIDEGATE_POOLS: ['default'], TIDEGATE_STREAMS: 16 });
    const dmz = settingsOf('-worker-dmz');
    expect(dmz).toMatchObject({ TIDEGATE_POOLS: ['dmz', 'oracle'], TIDEGATE_STREAMS: 0, TIDEGATE_SPLITS: 4 });
    expect(dmz).toMatchObject({ TIDEGATE_LOG_LEVEL: 'warn', TIDEGATE_SPOOL: expect.anything() });
    expect(dmz).not.toHaveProperty('TIDEGATE_ADMIN_PASSWORD');
    expect(JSON.stringify(full.objects.filter(({ kind }) => kind !== 'Secret'))).not.toContain('db.example.com');
  });

  test('migrates with nothing but what earlier hooks have made', () => {
    const job = full.one('Job', '-migrate');
    const weightOf = ({ metadata }) => Number(metadata.annotations['helm.sh/hook-weight']);
    const earlier = full.objects.filter((object) => isHook(object) && weightOf(object) < weightOf(job));
    expect(job.metadata.annotations['helm.sh/hook']).toBe('pre-install,pre-upgrade,pre-rollback');
    expect(environmentOf(job, earlier)).toEqual({ DATABASE_URL: secrets.DATABASE_URL });
    expect(job.spec.template.spec.volumes.every((volume) => volume.emptyDir)).toBe(true);
  });

  test('runs every pod without root, on a read-only image, with krb5.conf where datasources are reached', () => {
    for (const workload of [...full.all('Deployment'), ...full.all('Job')]) {
      const { spec } = workload.spec.template;
      const { securityContext, volumeMounts, args } = containerOf(workload);
      expect(spec).toMatchObject({ securityContext: { runAsNonRoot: true }, enableServiceLinks: false });
      expect(securityContext).toMatchObject({ readOnlyRootFilesystem: true, allowPrivilegeEscalation: false });
      const at = (path: string) =>
        spec.volumes.find(({ name }) => name === volumeMounts.find(({ mountPath }) => mountPath === path)?.name);
      expect(at('/tmp').emptyDir.sizeLimit).toBeDefined();
      const isNear = ['api', 'worker'].includes(args.at(-1));
      expect(at('/etc/krb5.conf')?.configMap.name).toBe(isNear ? 'etl-tidegate-krb5' : undefined);
    }
    expect(full.one('ConfigMap', '-krb5').data).toEqual({ 'krb5.conf': FULL.krb5Conf });
  });

  test("takes the docs' values, with an existing Secret that must hold the database and the keys", () => {
    const [, example] = /```yaml\n(.*?)```/s.exec(read('../docs/kubernetes.md'))!;
    const { all } = render(parse(example));
    expect(all('Secret')).toEqual([]);
    const holding = (data: object) => [{ kind: 'Secret', metadata: { name: 'tidegate' }, data }];
    for (const deployment of all('Deployment')) {
      expect(() => environmentOf(deployment, holding({ DATABASE_URL: '' }))).toThrow('no TIDEGATE_SECRET_KEYS');
      expect(() => environmentOf(deployment, holding({ TIDEGATE_SECRET_KEYS: '' }))).toThrow('no DATABASE_URL');
    }
    expect(environmentOf(all('Job')[0], holding({ DATABASE_URL: btoa('url') }))).toEqual({ DATABASE_URL: 'url' });
  });

  test.each([
    ['no secrets', {}, 'Set existingSecret'],
    ['no image', { secrets, image: {} }, 'Set image.repository'],
    ['both kinds of secrets', { secrets, existingSecret: 'own' }, 'not both'],
    ['a short key', { secrets: { ...secrets, TIDEGATE_SECRET_KEYS: 'c2hvcnQ=' } }, 'TIDEGATE_SECRET_KEYS'],
    ['a secret among the settings', { secrets, settings: { TIDEGATE_SPOOL: 's3://a' } }, 'TIDEGATE_SPOOL'],
    ['a misspelt value', { secrets, workers: { dmz: { replica: 1 } } }, 'replica'],
  ])('refuses %s', (_, values, message) => {
    expect(() => render(values)).toThrow(message);
  });
});
