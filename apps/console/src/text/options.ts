import { OF_DATABASE_SOURCES } from './database-source-options.ts';
import { OF_FILES } from './file-options.ts';
import { OF_KERBEROS } from './kerberos-options.ts';
import { OF_IMPALA_AND_KUDU } from './kudu-options.ts';
import { useLanguage } from './language.ts';
import { OF_REDIS } from './redis-options.ts';
import { OF_STREAMS } from './stream-options.ts';
import { OF_TRANSFORMS } from './transform-options.ts';

/** Chinese for the titles and descriptions in the server's schemas, by their English. */
export const CHINESE = new Map<string, string>(
  Object.entries({
    ...OF_DATABASE_SOURCES,
    ...OF_FILES,
    ...OF_IMPALA_AND_KUDU,
    ...OF_KERBEROS,
    ...OF_REDIS,
    ...OF_STREAMS,
    ...OF_TRANSFORMS,
    'hive://user:password@host:port/database?webhdfs=host:port, a JDBC URL or an object.':
      'hive://user:password@host:port/database?webhdfs=host:port、JDBC URL 或对象。',
    'The HiveServer2 or Spark Thrift Server.': 'HiveServer2 或 Spark Thrift Server 的地址。',
    '10000, or 10001 for the HTTP transport.': '默认 10000，HTTP 传输方式下为 10001。',
    'Where names without a database are looked up.': '未写库名的表在此库中查找。',
    'The account, for HiveServer2 and for WebHDFS.': '用于 HiveServer2 和 WebHDFS 的账号。',
    'For LDAP or custom authentication.': '用于 LDAP 或自定义认证。',
    '`plain` suits the server modes NONE, LDAP and CUSTOM.': '`plain` 适用于服务端的 NONE、LDAP 和 CUSTOM 模式。',
    'As in hive.server2.transport.mode.': '与 hive.server2.transport.mode 一致。',
    'The path of the HTTP endpoint.': 'HTTP 端点的路径。',
    'Connects to HiveServer2 with TLS and checks its certificate.': '通过 TLS 连接 HiveServer2，并校验其证书。',
    'A PEM file of the authorities to trust.': '受信任 CA 证书的 PEM 文件。',
    'The HTTP addresses of the NameNodes, active and standby.': '主、备 NameNode 的 HTTP 地址。',
    'Whether WebHDFS uses HTTPS. The default is the value of `tls`.': 'WebHDFS 是否使用 HTTPS，默认与 `tls` 相同。',
    'What `hdfs://NAME/` calls that HDFS, where a gateway hides it.':
      'HDFS 位于网关之后时，它在 `hdfs://NAME/` 中的名称。',
    'Seconds that the server may stay silent.': '允许服务器无响应的秒数。',
    'The table or view to read.': '要读取的表或视图。',
    'A SELECT to read, in place of `table`.': '用于读取的 SELECT 语句，可代替 `table`。',
    'Which partitions of `table` to read.': '读取 `table` 的哪些分区。',
    'Which rows of `table` to read, by the values of any columns.': '按任意列的值选择读取 `table` 的哪些行。',
    'Reads a local `table` on every shard of this cluster.': '在此集群的每个分片上读取本地表 `table`。',
    'The form in which each AggregateFunction column is read.': '各 AggregateFunction 列以何种形式读取。',
    'About how many rows one statement reads. The default follows from their size.':
      '单条语句大约读取的行数，默认根据行的大小确定。',
    'Statements that prepare the session.': '用于初始化会话的语句。',
    'On a cluster: a column whose equal values must share a shard, whatever the hash.':
      '集群：该列值相同的行必须位于同一分片，不限哈希方式。',
    'Stores 1970-01-01 for NULL in date and time columns that are not Nullable.':
      '在非 Nullable 的日期列和时间列中，将 NULL 存为 1970-01-01。',
    'Stores 0 or empty text for NULL in number and text columns that are not Nullable.':
      '在非 Nullable 的数值列和文本列中，将 NULL 存为 0 或空字符串。',
    "Leaves the columns that nothing fills to their type's default.": '没有数据来源的列使用其类型的默认值。',
    "Reads times without a zone in the zone of their columns, and not in the job's.":
      '不带时区的时间按目标列的时区解析，而非任务的时区。',
    'Fills the columns in their order, as INSERT does, and not by name.': '像 INSERT 一样按顺序而非按名称填充各列。',
    'The YARN queue.': 'YARN 队列。',
    'Where the cluster writes results. The default is /tmp/tidegate-USER on HDFS.':
      '集群写入结果的位置，默认为 HDFS 上的 /tmp/tidegate-USER。',
    "The zone of the files' writers, for files that do not name it.": '写入文件时的时区，用于未记录时区的文件。',
    'Forces a route.': '强制使用指定的传输路径。',
    'A root folder, which `path` is relative to and cannot leave.': '根目录。`path` 相对于该目录，且不能超出其范围。',
    "For an hdfs:// path: the NameNodes' HTTP addresses, as user@h1:p1,h2:p2.":
      '用于 hdfs:// 路径：NameNode 的 HTTP 地址，格式为 user@h1:p1,h2:p2。',
    'A file or folder: local, file://, webhdfs://, swebhdfs:// or hdfs://.':
      '文件或目录：本地路径、file://、webhdfs://、swebhdfs:// 或 hdfs://。',
    'The format of every file.': '所有文件的格式。',
    'Selects name=value folders.': '选择 name=value 形式的分区目录。',
    'Hive types by column name, in the order of the fields. Required for text.':
      '按字段顺序列出各列的 Hive 类型。文本格式必填。',
    "The zone that Hive or Spark wrote in, for files that do not name it. Default the job's zone.":
      'Hive 或 Spark 写入时的时区，用于未记录时区的文件。默认为任务的时区。',
    'Text: between the items of a nested value. Default \\x02.': '文本格式：嵌套值的元素分隔符，默认 \\x02。',
    'Text: between a key and its value. Default \\x03.': '文本格式：键与值的分隔符，默认 \\x03。',
    '`overwrite` replaces the rows of `scope`; `append` adds the rows once. There is no default.':
      '`overwrite` 替换 `scope` 范围内的数据；`append` 只追加一次。没有默认值。',
    '`overwrite` replaces the rows of `scope`; `append` adds the rows once; `upsert` merges them by `key`.':
      '`overwrite` 替换 `scope` 范围内的数据；`append` 只追加一次；`upsert` 按 `key` 合并。',
    "The columns that an upsert merges by. By default, the source's key.": '合并写入所依据的列，默认为源端的主键。',
    'What an overwrite replaces: column values, ranges, or `all`.': '覆盖写入的范围：列值、区间或 `all`。',
    'Lets an empty source clear the scope.': '允许在源端为空时清空该范围。',
    'Renames, omissions, constants and NULL replacements.': '重命名、忽略列、常量和 NULL 替换值。',
    'The source column that fills this one.': '写入此列的源列。',
    'A constant for every row.': '每行都写入的常量。',
    'What the source holds for a bitmap or another aggregate state.': '对于位图或其他聚合状态，源列中存放的内容。',
    'Stored in place of NULL.': '用于代替 NULL 的值。',
    'Leaves this column out of the load.': '加载时忽略此列。',
    'Prepares the table, or says what to replace.': '用于准备目标表，或指明要替换的数据。',
    'Runs as written once the rows are published and confirmed.': '数据发布并确认后按原样执行。',
    'Your own checks. A failure keeps or restores the old rows.': '自定义校验。未通过时保留或恢复原有数据。',
    'How long replaced rows are kept.': '被替换数据的保留时长。',
    "The server's HTTP address and the account.": '服务器的 HTTP 地址和账号。',
    'The HTTP port: 8123, or 8443 with TLS.': 'HTTP 端口：默认 8123，启用 TLS 时为 8443。',
    'Seconds that a statement may take.': '单条语句允许执行的秒数。',
    'The target. It is created if it is missing.': '目标表，不存在时自动创建。',
    'The partition key of a table that has to be created.': '自动建表时使用的分区键。',
    'With false, sends INSERT statements even where the server allows LOAD DATA LOCAL.':
      '设为 false 时，即使服务器允许 LOAD DATA LOCAL，也改用 INSERT 语句写入。',
    'Fails the run if the table holds any row.': '表中已有数据时，运行失败。',
    'The only Nullable columns of a table that has to be created.': '自动建表时，仅这些列使用 Nullable。',
    'The text columns that are LowCardinality in a table that has to be created.':
      '自动建表时使用 LowCardinality 的文本列。',
    'The sorting key of a table that has to be created.': '自动建表时使用的排序键。',
    'Sends rows that do not fit to this table, where they would otherwise fail the run.':
      '将无法写入的行存入此表，而不是让运行失败。',
    'More servers of the same cluster, such as ch2,ch3:8124.': '同一集群的其他服务器，如 ch2,ch3:8124。',
    'Where the nodes of system.clusters answer HTTP, if elsewhere: ch1:9000=10.0.0.1:8124,…':
      'system.clusters 中各节点的 HTTP 地址，与默认不同时填写：ch1:9000=10.0.0.1:8124,…',
    'For a local table: the cluster of system.clusters that holds its shards.':
      '用于本地表：其分片所在的集群（见 system.clusters）。',
    'With `cluster`: the expression that picks the shard of a row.':
      '与 `cluster` 配合使用：决定每行写入哪个分片的表达式。',
    'The format of a table that has to be created.': '自动建表时使用的存储格式。',
    'The partition columns of a table that has to be created.': '自动建表时使用的分区字段。',
    'Where alerts go. They are never shown again.': '告警的发送目标，保存后不再显示。',
    Webhook: 'Webhook',
    'E-mail': '邮件',
    Slack: 'Slack',
    DingTalk: '钉钉',
    WeCom: '企业微信',
    Feishu: '飞书',
    URL: 'URL',
    'Signing secret': '签名密钥',
    Recipients: '收件人',
    'Up to 50 addresses.': '最多 50 个地址。',
    'Each alert is posted to it as JSON, signed as Standard Webhooks describes.':
      '每条告警以 JSON 形式 POST 到此地址，并按 Standard Webhooks 规范签名。',
    'whsec_ and 24 to 64 bytes in base64. Without it, one is made and shown once.':
      'whsec_ 加上 24 至 64 字节的 base64。留空则自动生成，且只显示一次。',
    "The URL of a Slack app's incoming webhook.": 'Slack 应用的 Incoming Webhook 地址。',
    "The webhook of a group's custom robot, with its access_token.":
      '群自定义机器人的 Webhook 地址，需包含 access_token。',
    'If the robot asks for signatures. It begins with SEC.': '机器人开启加签时填写，以 SEC 开头。',
    "The webhook of a group's robot, with its key.": '群机器人的 Webhook 地址，需包含 key。',
    "The webhook of a group's custom bot, in Feishu or Lark.": '飞书或 Lark 群自定义机器人的 Webhook 地址。',
    'If the bot verifies signatures.': '机器人开启签名校验时填写。',
  }),
);

/** A text that is not listed, such as a new connector's, stays in English. */
export function useOptionText(): (english: string) => string {
  const language = useLanguage();
  return (english) => (language === 'zh' && CHINESE.get(english)) || english;
}
