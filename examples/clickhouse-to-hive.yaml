# One day of a ClickHouse table into a Hive partition. See docs/guides/clickhouse-to-hive.md.
name: orders-to-hive
timezone: UTC
sources:
  - type: clickhouse
    connection: clickhouse
    table: ads.orders
    partition: { dt: '${dt}' }
sinks:
  - type: hive
    connection: hive
    table: dw.orders_export
    mode: overwrite
    scope: { dt: '${dt}' }
