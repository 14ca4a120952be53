import { useText, type Phrases } from '../text/language.ts';

export const WORDS = {
  add: ['Add a datasource', '添加数据源'],
  type: ['Type', '类型'],
  cap: ['Session cap', '会话上限'],
  noCap: ['No cap', '不限'],
  reached: ['Connected to {product}', '已连接到 {product}'],
} satisfies Phrases;

const TYPE_NAMES = {
  hive: ['Hive or Spark', 'Hive 或 Spark'],
  clickhouse: ['ClickHouse', 'ClickHouse'],
  mysql: ['MySQL or MariaDB', 'MySQL 或 MariaDB'],
  postgres: ['PostgreSQL', 'PostgreSQL'],
  oracle: ['Oracle', 'Oracle'],
  redis: ['Redis or Pika', 'Redis 或 Pika'],
  kafka: ['Kafka', 'Kafka'],
  kudu: ['Kudu', 'Kudu'],
  impala: ['Impala', 'Impala'],
  socket: ['TCP socket', 'TCP 套接字'],
  file: ['Files', '文件'],
} satisfies Phrases;

const isNamed = (type: string): type is keyof typeof TYPE_NAMES => Object.hasOwn(TYPE_NAMES, type);

export function useTypeName(): (type: string) => string {
  const t = useText(TYPE_NAMES);
  return (type) => (isNamed(type) ? t(type) : type);
}
