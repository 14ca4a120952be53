// The properties of Kafka's Java clients, as a connection.
import type { Link } from '../convert/flow.ts';
import { readable } from '../convert/open-text.ts';
import type { Options } from '../convert/options.ts';
import type { Context } from '../convert/plugin.ts';
import { namesOf } from '../convert/rules.ts';

/** These tune the Java client, or ask for less than Tidegate always does. */
const ONLY_TUNING = new RegExp(
  `^(?:${namesOf(String.raw`.*(timeout|interval|backoff|idle|age|wait|block|linger)(\.max)?\.ms .*\.(bytes|size|memory)
    (enable\.)?auto\.commit(\.enable)? max\.poll\.records client\.(id|rack|dns\.lookup) zookeeper\..* rebalance\..*
    partition\.assignment\.strategy group\.instance\.id acks retries max\.in\.flight\..* enable\.idempotence check\.crcs
    isolation\.level metrics?\..* allow\.auto\.create\.topics ssl\.(protocol|enabled\.protocols) failOnDataLoss`).join(
    '|',
  )})$`,
);
const PLAIN_BYTES = /\.(String|ByteArray)(Des|S)erializer$/;
const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'];
const JAAS_OPTION = /(?<![\w.])([\w.]+)\s*=\s*(?:(["'])((?:\\.|(?!\2)[^\\])*)\2|([^\s;]+))/g;
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'];

export class KafkaProperties {
  private readonly options: Options;
  private readonly unread = new Map<string, { value: string; option: string }>();

  /** They are the options `PREFIX.name`, or the entries of the block `PREFIX`. */
  constructor(options: Options, prefix: string, isBlock = false) {
    this.options = options;
    for (const [name, value] of isBlock ? options.pairs(prefix) : []) this.unread.set(name, { value, option: prefix });
    for (const [option, value] of options.matching(`${prefix}.*`))
      this.unread.set(option.slice(prefix.length + 1), { value, option });
  }

  /** With no open variable in it. */
  fixed(name: string): string | undefined {
    const own = this.unread.get(name);
    return own && this.options.fix(own.option, this.take(name) ?? '');
  }

  /** Takes the properties that are left, so it comes last. */
  link({ resolver }: Context, brokers: string): Link {
    const protocol = this.protocol();
    const isPem = this.fixed('ssl.truststore.type') === 'PEM';
    const named = resolver.server?.('kafka', `kafka://${brokers}`);
    if (named) for (const name of this.unread.keys()) if (/^(ssl|sasl)\./.test(name)) this.take(name);
    const connection = named ?? {
      brokers,
      ...(protocol.endsWith('SSL') && { tls: true, ca_file: isPem ? this.take('ssl.truststore.location') : undefined }),
      ...(protocol.startsWith('SASL') && this.account()),
    };
    for (const [name, { value, option }] of this.unread) {
      if (ONLY_TUNING.test(name) || (/^(key|value)\.(de)?serializer$/.test(name) && PLAIN_BYTES.test(value))) continue;
      this.options.refuse(
        option,
        `${/^[\w.]{1,60}$/.test(name) ? name : 'one of its properties'} is not supported`,
        name.startsWith('ssl.')
          ? `Java's key stores cannot be read. Give kafka://${readable(brokers)} a connection with PEM files, with --connections.`
          : 'It may change the result. Remove it if it does not.',
      );
    }
    return { type: 'kafka', connection };
  }

  private protocol(): string {
    const option = this.unread.get('security.protocol')?.option ?? '';
    const protocol = this.fixed('security.protocol')?.toUpperCase() ?? 'PLAINTEXT';
    if (PROTOCOLS.includes(protocol)) return protocol;
    return this.options.refuse(option, `security.protocol cannot be "${protocol}"`, `Use ${PROTOCOLS.join(', ')}.`);
  }

  private account(): Record<string, unknown> {
    const option = this.unread.get('sasl.mechanism')?.option ?? 'security.protocol';
    const mechanism = this.fixed('sasl.mechanism')?.toUpperCase() ?? 'GSSAPI';
    if (!MECHANISMS.includes(mechanism))
      this.options.refuse(option, `the SASL mechanism ${mechanism} is not supported`, `Use ${MECHANISMS.join(', ')}.`);
    const written = this.take('sasl.jaas.config') ?? '';
    // Where a variable stands for all of it, its value is needed now.
    const jaas = written.includes('=') ? written : this.options.fix(option, written);
    const given = new Map(
      [...jaas.matchAll(JAAS_OPTION)].map(([, name, , quoted, bare]) => [
        name,
        quoted?.replaceAll(/\\(.)/g, '$1') ?? bare,
      ]),
    );
    const [user, password] = [given.get('username'), given.get('password')];
    if (user === undefined || password === undefined)
      this.options.refuse(option, 'nothing gives the account', 'Write its username and password in sasl.jaas.config.');
    return { mechanism, user, password };
  }

  private take(name: string): string | undefined {
    const value = this.unread.get(name)?.value;
    this.unread.delete(name);
    return value;
  }
}
