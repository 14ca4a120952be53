import { TidegateError } from '@tidegate/job';

export const MAX_KEYTAB_BYTES = 48 * 1024;
const VERSION = 0x0502;

const badKeytab = (message: string, hint: string): TidegateError => new TidegateError('bad_job', message, { hint });

/** An entry begins with the count of its name's parts, the realm, then those parts. */
function principalOf(entry: Buffer): string {
  const texts: string[] = [];
  for (let at = 2; texts.length <= entry.readUInt16BE();) {
    const end = at + 2 + entry.readUInt16BE(at);
    if (end > entry.length) throw new RangeError('a name leaves its entry');
    texts.push(entry.toString('utf8', at + 2, end));
    at = end;
  }
  return `${texts.slice(1).join('/')}@${texts[0]}`;
}

/** The principals that a keytab has keys for. Undefined if it is no keytab. */
export function principalsIn(keytab: Buffer): string[] | undefined {
  const principals = new Set<string>();
  try {
    if (keytab.readUInt16BE() !== VERSION) return undefined;
    for (let at = 2; at < keytab.length;) {
      // A negative size is the hole of a removed entry, and zero is the end.
      const size = keytab.readInt32BE(at);
      if (size === 0) break;
      const start = at + 4;
      at = start + Math.abs(size);
      if (at > keytab.length) return undefined;
      if (size > 0) principals.add(principalOf(keytab.subarray(start, at)));
    }
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
  return [...principals];
}

/** `wanted` with its realm, which it may lack if the keytab leaves no doubt. */
export function principalIn(keytab: Buffer, wanted: string): string {
  if (keytab.length > MAX_KEYTAB_BYTES)
    throw badKeytab(
      `The keytab is larger than ${MAX_KEYTAB_BYTES / 1024} KB.`,
      'Give one that holds a single account.',
    );
  const principals = principalsIn(keytab);
  if (!principals?.length)
    throw badKeytab('The keytab is damaged, empty or another kind of file.', 'Give a file that `klist -k` can list.');
  const [found, other] = principals.filter((name) => name === wanted || name.replace(/@[^@]*$/, '') === wanted);
  if (found !== undefined && other === undefined) return found;
  const problem = found === undefined ? `has no key for ${wanted}` : `has ${wanted} in several realms`;
  throw badKeytab(
    `The keytab ${problem}.`,
    `Set kerberos_principal to one that it holds: ${principals.slice(0, 5).join(', ')}.`,
  );
}
