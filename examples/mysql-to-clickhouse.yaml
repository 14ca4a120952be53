# Keeps a ClickHouse table in step with a MySQL one. See docs/guides/databases-to-clickhouse.md.
name: shop-orders
timezone: UTC
sources:
  - type: mysql
    connection: mysql
    table: shop.orders
    incremental: { cursor: updated_at, lookback: 15m }
sinks:
  - type: clickhouse
    connection: clickhouse
    table: ads.shop_orders
    mode: upsert
