import * as z from 'zod';
import { addressesIn, addressText, type Address } from '../shared/addresses.ts';
import { urlOrFields } from '../shared/url-or-fields.ts';

const URL_FORM = 'kudu://master1:7051,master2:7051';
const DEFAULT_PORT = 7051;
export const MAX_MASTERS = 15;

/** Empty if any is malformed. */
export const addressesOf = (masters: string): Address[] => addressesIn(masters, DEFAULT_PORT);

function areAddresses(masters: string): boolean {
  const { length } = addressesOf(masters);
  return length > 0 && length <= MAX_MASTERS;
}

const fieldsSchema = z.strictObject({
  masters: z
    .preprocess(
      (value) => (Array.isArray(value) ? value.join(',') : value),
      z.string().refine(areAddresses, `expected up to ${MAX_MASTERS} of host:port, with commas between them`),
    )
    .describe('Every master as host:port, with commas between them.'),
  user: z
    .string()
    .regex(/^\P{Cc}{1,256}$/u, 'expected a user name')
    .default('tidegate')
    .describe('The name that Kudu sees, and the owner of new tables.'),
  timeout: z.coerce
    .number()
    .positive()
    .max(3600)
    .default(60)
    .describe('Seconds for which a request is tried, through restarts and elections.'),
});

export type KuduConnection = z.output<typeof fieldsSchema>;

/** Throws on anything but one well-formed URL. Kudu has no passwords. */
function fieldsOfUrl(written: string): Record<string, unknown> {
  const [, user, masters, query] = /^kudu:\/\/(?:([^:@/?#]+)@)?([^@/?#]+)\/?(?:\?([^#@]*))?$/.exec(written) ?? [];
  if (masters === undefined) throw new Error(URL_FORM);
  return {
    ...Object.fromEntries(new URLSearchParams(query)),
    masters,
    ...(user && { user: decodeURIComponent(user) }),
  };
}

export const connectionSchema = urlOrFields(fieldsSchema, fieldsOfUrl, URL_FORM);

/** The same in whichever order the masters are written. */
export const identityOf = ({ masters }: KuduConnection): string =>
  `kudu://${[...new Set(addressesOf(masters.toLowerCase()).map(addressText))].toSorted().join(',')}`;
