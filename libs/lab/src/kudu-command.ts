import { printedBy } from './command.ts';
import { ensureInstalled } from './install.ts';
import { kudu, kuduProgram, requireKudu } from './servers/kudu.ts';

/** Runs Kudu's own command on the cluster of a `kudu://` URL, and returns its standard output. */
export async function kuduCommand(url: string, action: readonly string[], ...args: string[]): Promise<string> {
  await requireKudu();
  const masters = url.replace(/^kudu:\/\/(.*@)?|[/?].*$/g, '');
  const command = kuduProgram(await ensureInstalled(kudu.software), 'kudu', [...action, masters, ...args]);
  return (await printedBy(command)).stdout;
}
