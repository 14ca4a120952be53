export const OF_IMPALA_AND_KUDU = {
  '21050, or 28000 for the HTTP transport.': '默认 21050，HTTP 传输方式下为 28000。',
  '`plain` with a password. Without one, both are tried.': '有密码时为 `plain`，没有密码时两种都会尝试。',
  'Thrift on a socket, or over HTTP.': '通过套接字或 HTTP 传输 Thrift。',
  'The admission control pool.': '准入控制的资源池。',
  'Fails on a damaged file or value, which Impala would skip or read as NULL.':
    '遇到损坏的文件或取值时报错；否则 Impala 会跳过或读作 NULL。',
  'The rows change while they are read, so the same statement counts them. Default: for a Kudu table.':
    '读取期间数据会变化，因此用同一条语句计数。Kudu 表默认开启。',
  'Every master as host:port, with commas between them.': '所有 Master 的 host:port，以逗号分隔。',
  'The name that Kudu sees, and the owner of new tables.': 'Kudu 看到的用户名，也是新表的所有者。',
  'Seconds for which a request is tried, through restarts and elections.':
    '单个请求持续重试的秒数，包括重启和选主的时间。',
  "The cluster's masters.": '集群的 Master。',
  'The whole name of the table in Kudu, such as impala::shop.orders.':
    '表在 Kudu 中的完整名称，如 impala::shop.orders。',
  'What unixtime_micros holds: a wall clock stored as if in UTC, as in Impala, or a point in time.':
    'unixtime_micros 的含义：像 Impala 那样按 UTC 存储的本地时间，或绝对时刻。',
  'String columns to read as bytes, since they hold no UTF-8.': '内容不是 UTF-8、需按字节读取的字符串字段。',
  "Kudu's whole name for the target, such as impala::dw.orders. It is created if it is missing.":
    '目标表在 Kudu 中的完整名称，如 impala::dw.orders。不存在时自动创建。',
  "The table's primary key. By default, the source's key.": '表的主键，默认为源端的主键。',
  'Lets an append pass over the keys that the table holds already.': '追加时跳过表中已有的主键。',
  'The hash partitions of a table that is created.': '新建表的哈希分区。',
  'The key columns that are hashed. By default, all of them.': '参与哈希的主键字段，默认为全部。',
  'How many buckets the rows are spread over.': '数据分布到多少个桶。',
  'The range partitions of a table that is created.': '新建表的范围分区。',
  'The key columns whose values pick the range.': '决定所属范围的主键字段。',
  'The ranges that take rows. By default, one range takes all values.':
    '可写入的范围。默认只有一个范围，容纳所有取值。',
  'The first value of the range. Without it, the range has no start.': '范围的起点（含）。不填则没有下界。',
  'The first value beyond the range. Without it, the range has no end.': '范围的终点（不含）。不填则没有上界。',
  'The values at which the ranges are cut further.': '进一步切分范围的取值。',
  'The replicas of a table that is created. By default, as the cluster is set.': '新建表的副本数，默认取集群的设置。',
};
