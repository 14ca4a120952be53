import { labUrl } from '@tidegate/lab';
import { FOLDERS } from '../file-sinks.ts';

/** An empty folder in the lab, as an operator would name it in TIDEGATE_SPOOL. */
export async function newSpoolFolder(kind: 's3' | 'hdfs') {
  const folder = await FOLDERS[kind]();
  const { username, password, origin } = new URL(await labUrl('s3'));
  const { path } = folder.place;
  const url = kind === 's3' ? `s3://${username}:${password}@lab/${path}?endpoint=${origin}` : path;
  return { url, files: () => folder.names() };
}
