import type { RunContext } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import type { Place } from '../../files/connection.ts';
import type { RecordOptions } from '../config.ts';

const MAX_BYTES = 2 ** 20;

export interface AvscText {
  /** For people. */
  label: string;
  text: string;
}

async function fetchAvsc(place: Place, context: RunContext): Promise<AvscText> {
  // Grants are given on datasources.
  if (context.limits && !place.connection) {
    throw new TidegateError('access_denied', 'avsc: a task reads files only through a datasource', {
      hint: 'Write avsc: {connection: FILE_DATASOURCE, path: ...}, or the schema itself.',
    });
  }
  const { openStore } = await import('../../files/open-store.ts');
  const { store, root } = openStore(place, context);
  const label = `${store.isLocal ? '' : store.identity}${root}`;
  const file = (await store.list(root))?.find(({ path, isFolder }) => path === root && !isFolder);
  if (!file) throw new TidegateError('not_found', `avsc: there is no file ${label}`, { hint: 'Correct the path.' });
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of await store.read(root)) {
    bytes += chunk.length;
    if (bytes > MAX_BYTES) {
      throw new TidegateError('bad_job', `avsc: ${label} has more than ${MAX_BYTES} bytes`, {
        hint: 'Name an Avro schema, and not a file of data.',
      });
    }
    chunks.push(Buffer.from(chunk));
  }
  const whole = Buffer.concat(chunks);
  // PowerShell saves text as UTF-16. The decoder drops a byte-order mark.
  return { label, text: new TextDecoder(whole[0] === 0xff && whole[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(whole) };
}

export async function loadAvsc(avsc: NonNullable<RecordOptions['avsc']>, context: RunContext): Promise<AvscText> {
  const label = 'the schema in the job';
  if (typeof avsc !== 'string')
    return 'type' in avsc ? { label, text: JSON.stringify(avsc) } : fetchAvsc(avsc, context);
  return avsc.trimStart().startsWith('{') ? { label, text: avsc } : fetchAvsc({ path: avsc }, context);
}
