import { newRunId, secretsIn } from '@tidegate/job';
import {
  closeDuckDb,
  type Catalog,
  type DatasourceType,
  type Limits,
  type Relay,
  type RunContext,
} from '../contract/index.ts';
import { farCatalog } from '../relay/far-catalog.ts';
import { asTidegateError, Recorder } from './recorder.ts';
import { createWorkFolder, removeWorkFolders } from './work-folder.ts';

/** Opens a datasource's catalog for `use`. It throws only `TidegateError`, with the password masked. */
export async function browse<T>(
  type: DatasourceType,
  connection: unknown,
  {
    workRoot,
    signal,
    limits,
    relay,
  }: { workRoot: string; signal: AbortSignal; limits: Limits | undefined; relay?: Relay },
  use: (catalog: Catalog) => Promise<T>,
): Promise<T> {
  const runId = newRunId();
  const recorder = new Recorder({ name: type.type, secrets: secretsIn(connection) });
  const workFolder = await createWorkFolder(workRoot, runId);
  const context: RunContext = {
    runId,
    signal,
    limits,
    workFolder,
    timezone: 'UTC',
    verify: 'standard',
    statement() {},
    note() {},
  };
  let catalog: Catalog | undefined;
  try {
    catalog = relay ? farCatalog(relay, context) : await type.open(type.schema.parse(connection), context);
    return await use(catalog);
  } catch (thrown) {
    throw recorder.masked(asTidegateError(thrown, signal));
  } finally {
    await Promise.allSettled([catalog?.close(), closeDuckDb(context)]);
    await Promise.allSettled([removeWorkFolders(workFolder, [])]);
  }
}
