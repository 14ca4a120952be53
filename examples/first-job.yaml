# A CSV file into a folder of Parquet files. It needs no server: see docs/getting-started.md.
sources:
  - type: file
    path: examples/sample-data/orders.csv
    format: csv
    header: true
    schema: { id: bigint, city: string, amount: 'decimal(9,2)', updated_at: timestamp, dt: string }
sinks:
  - type: file
    path: out/orders
    format: parquet
    partition_by: dt
    mode: overwrite
    scope: all
