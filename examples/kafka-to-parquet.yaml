# JSON events from Kafka into Parquet files on HDFS, until it is stopped. See docs/guides/kafka-to-parquet.md.
name: clicks
stream: { every: 30s }
sources:
  - type: kafka
    connection: kafka
    topic: clicks
    format: json
    avsc: examples/click.avsc
    fields: { user_id: $.user.id }
    event_time: { field: at, columns: { dt: yyyy-MM-dd } }
sinks:
  - type: file
    connection: hdfs
    path: data/clicks
    format: parquet
    partition_by: dt
    mode: append
  - type: file
    from: rejects
    connection: hdfs
    path: data/clicks_rejects
    format: json
    mode: append
