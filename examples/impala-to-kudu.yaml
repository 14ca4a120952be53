# Every table of an Impala database into Kudu. Running it again also deletes the rows that are gone.
#   tidegate run examples/impala-to-kudu.yaml --connections connections.yaml
name: shop-to-kudu
sources:
  - type: impala
    connection: impala
    tables: shop.*
sinks:
  - type: kudu
    connection: kudu
    table: impala::ods_${database}.${table}
    mode: overwrite
    scope: all
    key: id
    per_table:
      shop.orders:
        key: [id, dt]
        hash: { columns: id, buckets: 8 }
        range: { columns: dt, splits: [2026-01-01, 2026-07-01] }
