import { Checkbox, SegmentedControl, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useText, type Phrases } from '../text/language.ts';
import { asText, SchemaForm, type JsonSchema, type Values } from '../ui/schema-form.tsx';
import { KeytabField } from './keytab-field.tsx';

const TEXT = {
  way: ['How to give the connection', '连接信息的填写方式'],
  fields: ['Fill in the fields', '逐项填写'],
  paste: ['Paste a URL', '粘贴 URL'],
  url: ['Connection URL', '连接 URL'],
  urlHint: [
    'As in a job file. A password in it is taken out and stored encrypted.',
    '写法与作业文件相同。其中的密码会被单独取出并加密保存。',
  ],
  kept: ['Stored; type to replace it', '已保存，输入即替换'],
  forget: ['Remove the stored password', '移除已保存的密码'],
  keptHint: [
    'It is kept unless you type another. If the server, account or TLS settings change, type it again.',
    '不输入则保留原密码。若更改了服务器、账号或 TLS 设置，需要重新输入。',
  ],
} satisfies Phrases;

/** Options that are not listed, such as a new connector's, go by their own names. */
const TITLES = {
  host: ['Host', '主机'],
  port: ['Port', '端口'],
  user: ['User', '用户名'],
  password: ['Password', '密码'],
  database: ['Default database', '默认数据库'],
  tls: ['TLS', 'TLS'],
  root: ['Root folder', '根目录'],
  webhdfs: ['WebHDFS', 'WebHDFS'],
  auth: ['Authentication', '认证方式'],
  principal: ['Server’s principal', '服务端 principal'],
  kerberos_principal: ['Kerberos principal', 'Kerberos principal'],
  keytab: ['Keytab', 'Keytab'],
  transport: ['Transport', '传输方式'],
  http_path: ['HTTP path', 'HTTP 路径'],
  ca_file: ['CA file', 'CA 文件'],
  webhdfs_tls: ['WebHDFS over HTTPS', 'WebHDFS 使用 HTTPS'],
  hdfs_name: ['HDFS name', 'HDFS 名称'],
  other_hosts: ['Other hosts', '其他主机'],
  cluster_hosts: ['Addresses of the cluster’s nodes', '集群节点地址'],
  timeout: ['Timeout', '超时时间'],
  schema: ['Default schema', '默认 Schema'],
  service: ['Service name', '服务名'],
  sid: ['SID', 'SID'],
  max_sessions: ['Sessions of one process', '单进程会话上限'],
  session_wait: ['Wait for a session', '等待会话的时间'],
  allow_public_key_retrieval: ['Trust the server’s public key', '信任服务器公钥'],
  endpoint: ['Endpoint', '服务地址'],
  region: ['Region', '区域'],
  access_key: ['Access key', '访问密钥 ID'],
  secret_key: ['Secret key', '访问密钥 Secret'],
  path_style: ['Bucket in the path', '路径风格访问'],
  brokers: ['Brokers', 'Broker 地址'],
  mechanism: ['SASL mechanism', 'SASL 机制'],
  cert_file: ['Certificate file', '客户端证书文件'],
  key_file: ['Key file', '私钥文件'],
  retry_for: ['Wait for a broker', '等待 Broker 的时间'],
  masters: ['Masters', 'Master 地址'],
  pool: ['Resource pool', '资源池'],
  abort_on_error: ['Fail on damaged data', '数据损坏时报错'],
} satisfies Phrases;
const ADDRESSES = ['host', 'brokers', 'masters'];
const FIRST = [
  'root',
  ...ADDRESSES,
  'port',
  'user',
  'password',
  'mechanism',
  'database',
  'service',
  'sid',
  'webhdfs',
  'tls',
  'auth',
];
const OF_KERBEROS = ['kerberos_principal', 'keytab'];
/** A server refuses them. */
const OF_JOB_FILES = ['keytab_file', 'krb5_file'];
const OF_S3 = ['endpoint', 'region', 'access_key', 'password', 'path_style'];
const EXAMPLES: Record<string, string> = {
  hive: 'hive://user:password@host:10000/default?webhdfs=namenode:9870',
  clickhouse: 'http://user:password@host:8123/default',
  mysql: 'mysql://user:password@host:3306/database',
  postgres: 'postgres://user:password@host:5432/database',
  oracle: 'oracle://user:password@host:1521/service',
  redis: 'redis://:password@host:6379/0',
  kafka: 'kafka://user:password@host1:9092,host2:9092',
  kudu: 'kudu://master1:7051,master2:7051',
  impala: 'impala://user:password@host:21050/default',
  socket: 'tcp://host:9999',
};

const hasTitle = (name: string): name is keyof typeof TITLES => Object.hasOwn(TITLES, name);

/** Both ways are kept, so that switching between them loses nothing. */
export interface ConnectionDraft {
  isUrl: boolean;
  url: string;
  fields: Values;
}

export function ConnectionFields({
  type,
  schema,
  hasPassword,
  hasKeytab,
  value,
  onChange,
}: {
  type: string;
  schema: JsonSchema;
  hasPassword: boolean;
  hasKeytab: boolean;
  value: ConnectionDraft;
  onChange(this: void, value: ConnectionDraft): void;
}): ReactNode {
  const [t, title] = [useText(TEXT), useText(TITLES)];
  const isS3 = /^s3[an]?:/i.test(asText(value.fields['root']));
  const isKerberos =
    hasKeytab || value.fields['auth'] === 'kerberos' || /^(s?web)?hdfs:/i.test(asText(value.fields['root']));
  const first = isS3 ? ['root', ...OF_S3] : isKerberos ? [...FIRST, 'principal', ...OF_KERBEROS] : FIRST;
  // What is filled in stays in sight, so that it can be cleared.
  const unused = (isS3 ? ['webhdfs', ...OF_KERBEROS] : type === 'file' ? OF_S3 : []).filter(
    (name) => value.fields[name] === undefined,
  );
  const properties = Object.fromEntries(
    Object.entries(schema.properties ?? {})
      .toSorted(([one], [other]) => first.indexOf(one) - first.indexOf(other))
      .map(([name, option]) => {
        const called = isS3 && name === 'password' ? 'secret_key' : name;
        const own = name === 'path_style' ? { ...option, default: value.fields['endpoint'] !== undefined } : option;
        return [name, hasTitle(called) ? { title: title(called), ...own } : own];
      }),
  );
  // The server keeps its password when none is sent, and removes it for "".
  const isForgotten = value.fields['password'] === '';
  return (
    <>
      {ADDRESSES.some((name) => name in properties) && (
        <SegmentedControl
          aria-label={t('way')}
          size="xs"
          value={value.isUrl ? 'paste' : 'fields'}
          data={(['fields', 'paste'] as const).map((way) => ({ value: way, label: t(way) }))}
          onChange={(way) => onChange({ ...value, isUrl: way === 'paste' })}
        />
      )}
      {value.isUrl ? (
        <TextInput
          label={t('url')}
          description={t('urlHint')}
          placeholder={EXAMPLES[type]}
          required
          autoComplete="off"
          spellCheck={false}
          value={value.url}
          onChange={({ target }) => onChange({ ...value, url: target.value })}
        />
      ) : (
        <>
          <SchemaForm
            schema={{ ...schema, properties }}
            first={first}
            omit={[...unused, ...OF_JOB_FILES]}
            controls={{
              keytab: (labelling, keytab, setKeytab) => (
                <KeytabField labelling={labelling} isStored={hasKeytab} value={keytab} onChange={setKeytab} />
              ),
            }}
            placeholders={hasPassword && !isForgotten ? { password: t('kept') } : {}}
            value={value.fields}
            onChange={(fields) => onChange({ ...value, fields })}
          />
          {hasPassword && (
            <Checkbox
              label={t('forget')}
              description={t('keptHint')}
              checked={isForgotten}
              onChange={({ target }) =>
                onChange({ ...value, fields: { ...value.fields, password: target.checked ? '' : undefined } })
              }
            />
          )}
        </>
      )}
    </>
  );
}
