# Makes shop.orders for the guides, and merges five rows into it. Use it only on servers that you can spare.
sources:
  - type: file
    path: examples/sample-data/orders.csv
    format: csv
    header: true
    schema: { id: bigint, city: string, amount: 'decimal(9,2)', updated_at: timestamp, dt: string }
sinks:
  - type: mysql
    table: shop.orders
    pre_sql: create database if not exists shop
    mode: upsert
    key: id
