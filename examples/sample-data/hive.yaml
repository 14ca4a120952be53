# Makes dw.orders for the guides, and replaces its rows if it exists. Use it only on servers that you can spare.
sources:
  - type: file
    path: examples/sample-data/orders.csv
    format: csv
    header: true
    schema: { id: bigint, city: string, amount: 'decimal(9,2)', updated_at: timestamp, dt: string }
sinks:
  - type: hive
    table: dw.orders
    pre_sql: create database if not exists dw
    partition_by: dt
    mode: overwrite
    scope: all
