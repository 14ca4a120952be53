import { TidegateError } from '@tidegate/job';
import { ticketRefused } from '../../kerberos/errors.ts';
import { saslGssapi, type SignIn } from '../../kerberos/sign-in.ts';
import { type HiveConnection, serverOf, userOf } from '../connection.ts';
import { int32, ProtocolError } from './thrift.ts';
import { NEEDS_KERBEROS, signInRefused } from './transport.ts';

const SASL = { start: 1, ok: 2, bad: 3, error: 4, complete: 5 };
const MAX_MESSAGE_BYTES = 65_536;
const UNKNOWN_MECHANISM = /unsupported mechanism|no mechanism available/i;

export interface Wire {
  write(bytes: Buffer): void;
  readExactly(bytes: number): Promise<Buffer>;
}

const message = (status: number, body: Buffer): Buffer => Buffer.concat([Buffer.of(status), int32(body.length), body]);
const opening = (mechanism: string): Buffer => message(SASL.start, Buffer.from(mechanism));

async function reply(wire: Wire, expected: number, refusal: (text: string) => Error): Promise<Buffer> {
  const header = await wire.readExactly(5);
  const [status, size] = [header.readUInt8(), header.readUInt32BE(1)];
  if (![expected, SASL.bad, SASL.error].includes(status) || size > MAX_MESSAGE_BYTES)
    throw new ProtocolError('the reply is not SASL');
  const body = await wire.readExactly(size);
  if (status !== expected) throw refusal(body.toString());
  return body;
}

export async function signInWithPassword(wire: Wire, connection: HiveConnection): Promise<void> {
  // A server without authentication still refuses an empty password.
  const credentials = Buffer.from(`\0${userOf(connection)}\0${connection.password || 'anonymous'}`);
  wire.write(Buffer.concat([opening('PLAIN'), message(SASL.ok, credentials)]));
  await reply(wire, SASL.complete, (text) =>
    UNKNOWN_MECHANISM.test(text)
      ? new TidegateError(
          'access_denied',
          `${serverOf(connection)} takes no passwords; it probably requires Kerberos.`,
          {
            hint: NEEDS_KERBEROS,
          },
        )
      : signInRefused(connection),
  );
}

export async function signInWithKerberos(wire: Wire, signIn: SignIn): Promise<void> {
  const refusal = (text: string): Error =>
    UNKNOWN_MECHANISM.test(text)
      ? new TidegateError('access_denied', `${signIn.server} does not take Kerberos.`, {
          hint: 'Remove `principal` and `auth` from the connection. Its keytab still serves WebHDFS.',
        })
      : ticketRefused(signIn, text);
  let unsent = [opening('GSSAPI')];
  const last = await saslGssapi(signIn, (token) => {
    wire.write(Buffer.concat([...unsent, message(SASL.ok, token)]));
    unsent = [];
    return reply(wire, SASL.ok, refusal);
  });
  wire.write(message(SASL.complete, last));
  await reply(wire, SASL.complete, refusal);
}
