import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, parse, relative, resolve, sep } from 'node:path';
import { messageOf, TidegateError } from '@tidegate/job';
import { convert, jobYaml, type Conversion, type NativeJob, type Variable } from '@tidegate/seatunnel';
import { badUsage } from '../input.ts';
import { renderError } from '../output/report.ts';
import { printable, renderTable, type TableCell } from '../output/text.ts';
import { optionsFor, sourceFile, type FileFlags } from './options.ts';
import { withoutPasswords } from './passwords.ts';
import { noteLines } from './read-file.ts';

export interface ConvertFlags extends FileFlags {
  out?: string;
  force?: boolean;
}

const PLAIN = { isTTY: false, columns: 0, write: () => true };

/** What the job still needs before it can run. */
function needsOf({ connections, variables }: Conversion, job: NativeJob, passwords: string[]): string[] {
  const isOpen = ({ name, from }: Variable): boolean =>
    from === 'open' && job.params?.[name] === undefined && JSON.stringify(job).includes(`\${${name}}`);
  const unnamed = connections.filter(({ connection, place }) => !connection && place?.system !== 'local');
  return [
    ...passwords.map(
      (name) =>
        `Set the environment variable ${name} to the ${name.includes('_KEYTAB') ? 'keytab, in base64' : 'password'}.`,
    ),
    ...variables.filter(isOpen).map(({ name }) => `Give \${${name}} with -i ${name}=VALUE.`),
    ...unnamed.map(({ type, section, index }) =>
      type === 'file'
        ? `Give ${section}[${index}] the option \`webhdfs\`: nothing here names its NameNodes.`
        : `Give ${section}[${index}] a \`connection\`, or pass --connections: nothing here names its Hive server.`,
    ),
  ];
}

function convertFile(file: string, flags: FileFlags): { yaml: string; report: string[] } {
  // A value from the environment would be written into the job for good, and may be a secret.
  const { resolver, environment: _, ...options } = optionsFor(file, flags);
  const conversion = convert(sourceFile(file).text, { ...options, resolver: resolver.asFarAsKnown() });
  const { job, variables } = withoutPasswords(conversion.job);
  const report = [...noteLines(conversion, file), ...needsOf(conversion, job, variables).map(printable)];
  return { yaml: jobYaml(job), report };
}

/** Files from several folders keep those, since many have the same name. */
function outputsOf(files: string[], { out = '', force }: ConvertFlags): string[] {
  const folders = files.map((file) => dirname(resolve(file)));
  let [common = sep] = folders;
  while (folders.some((folder) => relative(common, folder).split(sep)[0] === '..')) common = dirname(common);
  const stems = files.map((file, at) => join(out, relative(common, folders[at] ?? common), parse(file).name));
  const twice = stems.find((stem, at) => stems.indexOf(stem) < at);
  if (twice) throw badUsage(`two of the files would become ${twice}.yaml`, 'Rename one, or convert them apart.');
  const existing = stems.find((stem) => existsSync(`${stem}.yaml`));
  if (existing && !force) throw badUsage(`${existing}.yaml exists`, 'Choose another folder, or pass --force.');
  return stems;
}

function save(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } catch (cause) {
    throw badUsage(`${path} cannot be written: ${messageOf(cause)}`, 'Check --out.');
  }
}

function convertInto(stem: string, file: string, flags: FileFlags): [result: TableCell, detail: string] {
  try {
    const { yaml, report } = convertFile(file, flags);
    save(`${stem}.yaml`, yaml);
    save(`${stem}.report.txt`, `${[`${printable(file)} converts.`, ...report].join('\n')}\n`);
    return [{ text: 'converted', style: 'green' }, report.length > 0 ? `see ${stem}.report.txt` : ''];
  } catch (error) {
    if (!(error instanceof TidegateError)) throw error;
    save(`${stem}.report.txt`, `${printable(file)} is refused.\n${renderError(error, PLAIN)}`);
    return [{ text: 'refused', style: 'red' }, error.message.replace(`${file}:`, 'line ').split('\n')[0] ?? ''];
  }
}

export function convertCommand(files: string[], flags: ConvertFlags): number {
  const [first = ''] = files;
  if (flags.out === undefined) {
    if (files.length > 1) throw badUsage('several files need a folder for their jobs', 'Add --out FOLDER.');
    const { yaml, report } = convertFile(first, flags);
    process.stdout.write(yaml);
    for (const line of report) process.stderr.write(`${line}\n`);
    return 0;
  }
  const stems = outputsOf(files, flags);
  const rows = files.map((file, at) => [file, ...convertInto(stems[at] ?? '', file, flags)] as const);
  const refused = rows.filter(([, { text }]) => text === 'refused').length;
  process.stdout.write(
    renderTable(
      process.stdout,
      ['file', 'result', ''],
      rows.map((row) => [...row]),
    ),
  );
  process.stdout.write(`${files.length - refused} converted, ${refused} refused.\n`);
  return refused > 0 ? 2 : 0;
}
