# One day of a Hive table into ClickHouse. See docs/guides/hive-to-clickhouse.md.
name: orders-daily
timezone: UTC
sources:
  - type: hive
    connection: hive
    table: dw.orders
    partition: { dt: '${dt}' }
sinks:
  - type: clickhouse
    connection: clickhouse
    table: ads.orders
    mode: overwrite
    scope: { dt: '${dt}' }
    check_sql: select count() from ${table} where dt = '${dt}'
