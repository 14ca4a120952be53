import 'reflect-metadata';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { isIPv6 } from 'node:net';
import type { LoggerService } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { messageOf, TidegateError } from '@tidegate/job';
import { appModule } from './app.module.ts';
import { LinksService } from './auth/links.service.ts';
import { Coordinator } from './database/coordinator.ts';
import { Database } from './database/database.ts';
import { configureHttp } from './http/configure.ts';
import { serveApiDocs, usePrefix } from './http/openapi.ts';
import { log } from './log.ts';
import { Drain } from './operations/drain.ts';
import { withDatabase } from './platform.ts';
import { Keyring } from './secrets/keyring.ts';
import { Perimeter } from './secrets/perimeter.ts';
import { requireKeys } from './secrets/rotation.ts';
import { Settings } from './settings.ts';
import { Queues } from './worker/queues.ts';

export interface Started {
  url: string;
  /** Present until somebody has an account. */
  setupLink: string | undefined;
}

const nestLog: LoggerService = {
  log: (message: unknown) => log.debug(String(message)),
  warn: (message: unknown) => log.warn(String(message)),
  error: (err: unknown) => log.error({ err }, 'Nest failed'),
};

async function listen(app: NestExpressApplication, settings: Settings): Promise<string> {
  const { TIDEGATE_HOST: host, TIDEGATE_PORT: port, TIDEGATE_URL: publicUrl } = settings.env;
  const server: Server = await app.listen(port, host).catch((cause: unknown) => {
    throw new TidegateError('bad_usage', `the server cannot listen: ${messageOf(cause)}`, {
      hint: 'Choose another --port or --host.',
    });
  });
  const shownHost = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host;
  const url = `http://${shownHost}:${(server.address() as AddressInfo).port}`;
  if (publicUrl === undefined) settings.publicUrl = url;
  return url;
}

async function createApp(
  settings: Settings,
  database: Database,
  coordinator: Coordinator,
): Promise<NestExpressApplication> {
  const { env, roles, dataFolder } = settings;
  const keyring = new Keyring(settings);
  await requireKeys(database, keyring);
  await database.requireTenantRole();
  const perimeter = new Perimeter({
    ownUrls: [database.url, ...(env.REDIS_URL ? [env.REDIS_URL] : [])],
    closedRanges: env.TIDEGATE_CLOSED_ADDRESSES,
    fileRoots: env.TIDEGATE_FILE_ROOTS,
    privateFolders: [dataFolder],
  });
  await perimeter.refresh();
  const opened = [settings, database, coordinator, keyring, perimeter].map((useValue) => ({
    provide: useValue.constructor,
    useValue,
  }));
  const options = { logger: nestLog, bodyParser: false, abortOnError: false, forceCloseConnections: true };
  const app = await NestFactory.create<NestExpressApplication>(appModule(roles, opened), options);
  app.use(app.get(Drain).trackRequest);
  configureHttp(app, settings);
  usePrefix(app);
  if (roles.includes('api')) serveApiDocs(app);
  return app;
}

/** Runs the platform until `stop` is aborted, and then until it has drained. */
export async function serve(
  environment: Record<string, string | undefined>,
  stop: AbortSignal,
  onStarted: (started: Started) => void,
): Promise<void> {
  const settings = new Settings(environment);
  log.level = settings.env.TIDEGATE_LOG_LEVEL;
  await withDatabase(settings, async (database) => {
    const coordinator = new Coordinator(database.url);
    await coordinator.isConnected();
    let app: NestExpressApplication | undefined;
    try {
      app = await createApp(settings, database, coordinator);
      const url = await listen(app, settings);
      const setupLink = settings.roles.includes('api') ? await app.get(LinksService).prepare() : undefined;
      log.info({ url, roles: settings.roles }, 'listening');
      onStarted({ url, setupLink });
      const drain = app.get(Drain);
      if (!stop.aborted && !drain.begun.aborted) await Promise.race([once(stop, 'abort'), once(drain.begun, 'abort')]);
      if (drain.failure) throw drain.failure;
    } finally {
      const [queues, drain] = [app?.get(Queues), app?.get(Drain)];
      drain?.begin();
      await app?.close();
      await queues?.close();
      await coordinator.close();
      drain?.end();
    }
  });
}
