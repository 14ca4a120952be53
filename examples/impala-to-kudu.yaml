# Every table of an Impala database into Kudu. See docs/guides/impala-to-kudu.md.
name: dw-to-kudu
sources:
  - type: impala
    connection: impala
    tables: dw.*
sinks:
  - type: kudu
    connection: kudu
    table: impala::ods_${database}.${table}
    mode: overwrite
    scope: all
    key: id
    per_table:
      dw.orders:
        key: [id, dt]
        hash: { columns: id, buckets: 8 }
        range: { columns: dt, splits: [2026-01-01, 2026-07-01] }
