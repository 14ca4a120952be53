import { flagSchema, type TableRef } from '@tidegate/job';
import * as z from 'zod';
import { addressesIn, addressText, type Address } from '../shared/addresses.ts';
import { urlOrFields } from '../shared/url-or-fields.ts';

const URL_FORM = 'kafka://user:password@host1:9092,host2:9092';
const DEFAULT_PORT = 9092;

/** Empty if any is malformed. */
export const addressesOf = (brokers: string): Address[] => addressesIn(brokers, DEFAULT_PORT);

const fieldsSchema = z
  .strictObject({
    brokers: z
      .string()
      .refine((brokers) => addressesOf(brokers).length > 0, 'expected host1:9092,host2:9092')
      .describe('Some brokers of the cluster, as host1:9092,host2:9092.'),
    user: z.string().min(1).optional().describe('Signs in with SASL. Leave it out where the brokers ask for none.'),
    password: z.coerce.string().default('').describe('The password of the user.'),
    mechanism: z
      .enum(['SCRAM-SHA-512', 'SCRAM-SHA-256', 'PLAIN'])
      .default('SCRAM-SHA-512')
      .describe('How the user signs in. PLAIN sends the password itself, so use it with TLS.'),
    tls: flagSchema.default(false).describe('Encrypts the connection, and checks the certificate of each broker.'),
    ca_file: z.string().optional().describe('A PEM file of the authorities to trust.'),
    cert_file: z.string().optional().describe('A PEM file of the certificate to show to the brokers.'),
    key_file: z.string().optional().describe('A PEM file of the private key of that certificate, not encrypted.'),
    timeout: z.coerce.number().positive().max(3600).default(30).describe('Seconds that a request may take.'),
    retry_for: z.coerce
      .number()
      .min(0)
      .max(86_400)
      .default(120)
      .describe('Seconds to wait for a broker that restarts, or for a new leader.'),
  })
  .refine(({ tls, ca_file, cert_file }) => tls || (ca_file ?? cert_file) === undefined, {
    error: 'ca_file and cert_file have no effect without tls=true',
  })
  .refine(({ cert_file, key_file }) => (cert_file === undefined) === (key_file === undefined), {
    error: 'cert_file and key_file go together',
  })
  .refine(({ user, password }) => user !== undefined || password === '', { error: 'a password needs a user' });

export type KafkaConnection = z.output<typeof fieldsSchema>;

/** Throws on anything but one well-formed URL. */
function fieldsOfUrl(written: string): Record<string, unknown> {
  const [, user, password, brokers = '', query] =
    /^kafka:\/\/(?:([^:@/?#]+)(?::([^@/?#]*))?@)?([^@/?#]+)\/?(?:\?(\w+=[^#@]*))?$/.exec(written) ?? [];
  if (addressesOf(brokers).length === 0) throw new Error(URL_FORM);
  return {
    ...Object.fromEntries(new URLSearchParams(query)),
    brokers,
    ...(user && { user: decodeURIComponent(user) }),
    ...(password && { password: decodeURIComponent(password) }),
  };
}

export const connectionSchema = urlOrFields(fieldsSchema, fieldsOfUrl, URL_FORM);

/** Names the cluster as the connection does, with no secret. */
export const identityOf = ({ brokers }: KafkaConnection): string =>
  `kafka://${addressesOf(brokers).map(addressText).toSorted().join(',')}`;

/** Grants name databases, and Kafka has none. So each topic is one, which holds a table of the same name. */
export const topicRef = (topic: string): TableRef => ({ database: topic, table: topic });

export const topicNameSchema = z.string().regex(/^[\w.-]{1,249}$/, 'expected letters, digits, ".", "_" and "-"');
