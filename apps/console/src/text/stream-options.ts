export const OF_STREAMS = {
  'Some brokers of the cluster, as host1:9092,host2:9092.': '集群中的若干 Broker，如 host1:9092,host2:9092。',
  'Signs in with SASL. Leave it out where the brokers ask for none.': '通过 SASL 登录。Broker 不要求认证时不用填写。',
  'The password of the user.': '该用户的密码。',
  'How the user signs in. PLAIN sends the password itself, so use it with TLS.':
    '登录方式。PLAIN 会直接发送密码，请配合 TLS 使用。',
  'Encrypts the connection, and checks the certificate of each broker.': '加密连接，并校验每个 Broker 的证书。',
  'A PEM file of the certificate to show to the brokers.': '向 Broker 出示的证书（PEM 文件）。',
  'A PEM file of the private key of that certificate, not encrypted.': '该证书未加密的私钥（PEM 文件）。',
  'Seconds that a request may take.': '单个请求最长可用的秒数。',
  'Seconds to wait for a broker that restarts, or for a new leader.': '等待 Broker 重启或选出新 Leader 的秒数。',
  "The server's name or address.": '服务器的主机名或地址。',
  "The server's port.": '服务器的端口。',
  'kafka://user:password@host1:9092,host2:9092': '形如 kafka://user:password@host1:9092,host2:9092。',
  'A topic, or a list of them. * stands for any characters.': '一个或多个主题。* 匹配任意字符。',
  'In place of `topic`: a regular expression that whole names match.': '代替 `topic`：匹配完整主题名的正则表达式。',
  '`json`: each record is an object. `lines`: each is one text, in the column `raw_message`.':
    '`json`：每条记录是一个对象。`lines`：每条记录是一段文本，存入字段 `raw_message`。',
  'The encoding of the records. Default UTF-8. With `lines`, `binary` keeps the bytes as they are.':
    '记录的编码，默认 UTF-8。格式为 `lines` 时，`binary` 会原样保留字节。',
  'JSON: Hive types by column name.': 'JSON：各字段的 Hive 类型。',
  'JSON: an Avro schema that gives the columns: its path, {connection, path}, or the schema itself.':
    'JSON：定义字段的 Avro Schema，可写路径、{connection, path} 或 Schema 本身。',
  'JSON: the path that fills a column, such as $.user.id. By default, the key of its name.':
    'JSON：字段的取值路径，如 $.user.id。默认取同名的键。',
  "JSON: by column, epoch_seconds, epoch_millis, epoch_micros, epoch_nanos or Java's pattern.":
    'JSON：各字段的时间格式，可为 epoch_seconds、epoch_millis、epoch_micros、epoch_nanos 或 Java 时间格式。',
  'JSON: `cut` drops the digits of a time that its column lacks, and all below microseconds. Default reject.':
    'JSON：`cut` 会舍去超出字段精度及微秒以下的位数。默认 reject。',
  'JSON: whether a key that fills no column makes a record bad. By default, only with inferred columns.':
    'JSON：含有多余键的记录是否算作坏记录。默认仅在字段由推断得出时才算。',
  'JSON: adds columns to partition by.': 'JSON：添加用于分区的字段。',
  "The column or JSON path that holds a record's time.": '记录时间所在的字段或 JSON 路径。',
  'How it is written, as in `time_formats`. By default, as its column is.':
    '时间的格式，写法同 `time_formats`。默认与其字段一致。',
  'Columns made of it, such as {dt: yyyy-MM-dd}.': '由该时间生成的字段，如 {dt: yyyy-MM-dd}。',
  'A record that is older is a bad one.': '早于此时长的记录算作坏记录。',
  'A record that lies further in the future is a bad one.': '超前于此时长的记录算作坏记录。',
  'How many partitions older than a week one split may fill. Records for more are bad ones.':
    '一个分片最多可写入多少个一周以前的分区，超出的记录算作坏记录。',
  'Adds columns that say where a record came from, such as {topic: origin, at: offset}.':
    '添加标明记录来源的字段，如 {topic: origin, at: offset}。',
  'With no sink for the rejects: stop at a record that cannot be read, or count it and go on.':
    '没有保存拒收记录的目标端时：遇到无法读取的记录是停止，还是计数后继续。',
  'Where a first run begins: earliest, latest, group, a time, or offsets such as orders:0=120,1=98.':
    '首次运行的起点：earliest、latest、group、某个时间，或 orders:0=120,1=98 这样的偏移量。',
  'Milliseconds since 1970.': '自 1970 年起的毫秒数。',
  'By topic and partition, such as {orders-0: 120}.': '按主题和分区指定，如 {orders-0: 120}。',
  'Where a partition begins for which the group or `start` has no offset.':
    '消费组或 `start` 未给出偏移量的分区从何处开始。',
  'A consumer group that is told the published offsets, for monitoring.': '已发布的偏移量会同步到该消费组，便于监控。',
  'Ends the job at the records that were there when it began. Without it, the job is a stream.':
    '读完开始时已有的记录即结束。不设置则为流式任务。',
  'Never ends: reads each new file once, as a stream.': '作为流式任务持续运行，每个新文件只读取一次。',
  'With `follow`: whether the files that are there at the first start are read. Default beginning.':
    '配合 `follow`：是否读取首次启动时已有的文件。默认 beginning。',
  'With `follow`: how long a new file must stay unchanged before it is read. Default 10s, and 0 on S3.':
    '配合 `follow`：新文件保持多久不变才会被读取。默认 10s，S3 上为 0。',
  'With `follow`: the time between two listings. Default 2s on a local disk, and 10s elsewhere.':
    '配合 `follow`：两次扫描目录的间隔。本地磁盘默认 2s，其他为 10s。',
  'With `follow`: what to do when a file changes after it was read. Default fail.':
    '配合 `follow`：文件读取后又被修改时如何处理。默认 fail。',
  'The server, as tcp://host:port.': '服务器地址，形如 tcp://host:port。',
  "Without `connection`: the server's name or address. Default localhost.":
    '未设置 `connection` 时：服务器的主机名或地址，默认 localhost。',
  "Without `connection`: the server's port.": '未设置 `connection` 时：服务器的端口。',
  'Reading pauses while so many megabytes wait on the disk.': '磁盘上积压达到这么多 MB 时暂停读取。',
  'A line of more bytes is a bad record.': '超过该字节数的行算作坏记录。',
  'The files to follow: one path or a list, with or without wildcards.': '要跟踪的文件：一个或多个路径，可含通配符。',
  'Where the first run begins in the files that exist by then.': '首次运行从已有文件的何处开始。',
  'Reads the lines that are there and ends, as a batch job.': '作为批量作业，读完已有的行即结束。',
  'Wildcards for the rotated files. By default, those beside a file whose names add a number or a date.':
    '轮转后文件的通配符。默认为同目录下文件名后加了序号或日期的文件。',
  'A rotated or deleted file is finished once nothing has been written to it for so long.':
    '已轮转或删除的文件在这么久没有写入后视为读完。',
  'Where unread lines are gone for good: stop, or note it and go on.': '未读的行已永久丢失时：停止，还是记录后继续。',
  'Names the disk that the position belongs to. Default the host name.': '位点所属磁盘的名称，默认为主机名。',
  'The topic that gets the messages. It is created if it is missing.': '接收消息的主题，不存在时自动创建。',
  'Always `append`: the rows are added once.': '固定为 `append`：每行只追加一次。',
  "Of a topic that is created. By default, the broker's number.": '新建主题的分区数，默认取 Broker 的设置。',
  '`json`: an object for each row. `lines`: one column, as it is. Default lines for `raw_message` alone.':
    '`json`：每行一个对象。`lines`：原样写入唯一的字段。只有 `raw_message` 时默认 lines。',
  "The columns of a message's key. The same key goes to the same partition.":
    '组成消息键的字段。相同的键写入同一分区。',
  'Sends every message to this partition.': '所有消息都写入该分区。',
  'How batches of messages are compressed.': '消息批次的压缩方式。',
  'The broker aborts a run that takes longer. Default 2m in a stream, and otherwise 15m.':
    '运行超过该时长会被 Broker 中止。流式任务默认 2m，其他为 15m。',
};
