import { protocolErrors, protocolErrorsCodesById } from '@platformatic/kafka';
import { type ErrorCode, messageOf, TidegateError } from '@tidegate/job';

/** What a broker's refusal is, where it means nothing more exact. */
export type Failure = 'source_failed' | 'sink_failed';

const MEANINGS: [RegExp, ErrorCode, hint: string][] = [
  [/^SASL_AUTHENTICATION_FAILED/, 'access_denied', 'Check the user, password and mechanism of the connection.'],
  [/^UNSUPPORTED_SASL_MECHANISM/, 'access_denied', 'Set `mechanism` in the connection to one that the brokers offer.'],
  [/^ILLEGAL_SASL_STATE/, 'access_denied', 'This port asks for no user. Leave it out, or use the port for SASL.'],
  [/^TOPIC_AUTHORIZATION/, 'access_denied', 'The user needs Describe on the topic, and Read or Write.'],
  [/^GROUP_AUTHORIZATION/, 'access_denied', 'The user needs Describe and Read on the group.'],
  [/AUTHORIZATION_FAILED$/, 'access_denied', "Ask the cluster's operator for that right."],
  [/^INVALID_TOPIC/, 'bad_job', "Check the topic's name."],
  [/^UNSUPPORTED_VERSION/, 'unsupported', 'Upgrade the brokers.'],
];

/** An error code in a broker's answer. */
export class KafkaError extends TidegateError {
  /** As the protocol names it: `NOT_LEADER_OR_FOLLOWER`. */
  readonly id: string;

  /** `subject` completes "Kafka refused": `to read orders-3`. */
  constructor(errorCode: number, subject: string, failure: Failure, serverMessage?: string | null) {
    const id = protocolErrorsCodesById[errorCode] ?? `ERROR_${errorCode}`;
    const known = protocolErrors[id];
    const transient = known?.canRetry ?? false;
    const usual = transient ? 'Check that the brokers are up, and run the job again.' : "See the broker's log.";
    const [, code = failure, hint = usual] = MEANINGS.find(([pattern]) => pattern.test(id)) ?? [];
    const reason = (serverMessage || known?.message || '').slice(0, 300);
    super(code, `Kafka refused ${subject}: ${id}. ${reason}`.trim(), { hint, transient });
    this.id = id;
  }
}

export function connectionError(error: unknown, address: string): TidegateError {
  if (error instanceof TidegateError) return error;
  const { code = '' } = error as NodeJS.ErrnoException;
  const isTls = /CERT|SSL|SIGNATURE|EPROTO/.test(code);
  const reason = (messageOf(error) || code).slice(0, 300);
  return new TidegateError('connection_failed', `no answer from Kafka at ${address}: ${reason}`, {
    hint: isTls
      ? 'Check that the port speaks TLS. Name the authority in ca_file, and your certificate in cert_file and key_file.'
      : 'Check that the broker is up, and whether its port needs tls=true or a user.',
    transient: !isTls,
  });
}
