import { describe, expect, test } from 'vitest';
import { converted, corpusFile, corpusNames, hasCorpus, refusal, validated } from './files.ts';

const JAVA = 'com.pagoda.waterdrop';
/** The dialect, the fault of an invalid file, or the plugins that are missing. */
const EXPECTED: Record<string, string | RegExp | string[]> = {
  'v1-csv-custom-output-class': [
    'output io.github.interestinglab.waterdrop.output.clickhouse.ClickhouseOfflineBuild (a Java class)',
  ],
  'v1-csv-sql-file-issue600': /:27:8: the \{ that opens here is never closed/,
  'v1-fake-grok-pr119': /:17:20: \\\[ is not a legal escape/,
  'v1-fake-split-stdout': '1.x',
  'v1-hdfs-grok-date-clickhouse': /:18:19: single quotes/,
  'v1-hive-clickhouse-issue576': '1.x',
  'v1-hive-clickhouse-issue583': '1.x',
  'v1-hive-custom-classes-merge': [
    `input ${JAVA}.input.MHive`,
    `input ${JAVA}.input.MHive`,
    `filter ${JAVA}.filter.MergeData`,
    `output ${JAVA}.output.InsertHive`,
  ].map((name) => `${name} (a Java class)`),
  'v1-hive-remove-clickhouse': '1.x',
  'v1-impala-partitioned-clickhouse': '1.x',
  'v1-impala-random-split-clickhouse': '1.x',
  'v1-kafka-json-clickhouse-retry': '1.x',
  'v1-kafka-watermark-aggregate': ['filter Watermark (totals across batches)'],
  'v1-kudu-clickhouse': '1.x',
  'v1-kudu-sql-clickhouse': '1.x',
  'v1-mysql-sql-clickhouse': '1.x',
  'v1-named-tables-three-outputs': '1.x',
  'v1-oracle-incremental-clickhouse': '1.x',
  'v1-socket-split-stdout': '1.x',
  'v1-structured-kafka-json': /schema_file: this file cannot be read here/,
  'v1-variables': '1.x',
  'v2-clickhouse-clickhouse': '2.3',
  'v2-fake-hive': '2.3',
  'v2-hive-assert': '2.3',
  'v2-kafka-debezium-jdbc': ['source Kafka (a change stream)'],
  'v2-kafka-sql-hive-kerberos': '2.3',
  'v2-kudu-kudu': '2.3',
  'v2-mysql-partitioned': '2.3',
  'v2-oracle-oracle': ['sink Jdbc (writing to Oracle)'],
  'v2early-five-hive-tables-clickhouse': '2.1',
  'v2early-hive-sql-convert-clickhouse': '2.1',
};

describe.skipIf(!hasCorpus)('real files', () => {
  test('all have an expected outcome', () => {
    expect(corpusNames.toSorted()).toEqual(
      Object.keys(EXPECTED)
        .map((name) => `${name}.conf`)
        .toSorted(),
    );
  });

  test.each(Object.entries(EXPECTED))('%s', (name, expected) => {
    const text = corpusFile(`${name}.conf`).replace('<OracleHostIp>:1521/<sid>', 'ora.example.invalid:1521/orcl');
    if (typeof expected === 'string') {
      const variables = name === 'v1-variables' ? { city2: 'beijing' } : {};
      const { conversion } = validated(text, { variables });
      expect(conversion.dialect).toBe(expected);
      expect(converted(`\uFEFF${text.replaceAll('\n', '\r\n')}`, { variables }).yaml).toBe(conversion.yaml);
      return;
    }
    const [message = ''] = refusal(() => converted(text)).split(' | ');
    if (expected instanceof RegExp) expect(message).toMatch(expected);
    else
      expect(
        message
          .split('\n')
          .map((line) => line.replace(/^\S+ the (\w+) plugin (.*) is missing from this release$/, '$1 $2')),
      ).toEqual(expected);
  });

  test('a variable with no value stays a parameter', () => {
    const variables = corpusFile('v1-variables.conf');
    expect(
      converted(variables)
        .job.transforms?.slice(1)
        .map(({ query }) => query),
    ).toEqual(["select * from user_view where city = '${city2}'", "select * from user_view where dt = '20190318'"]);
  });
});
