# JSON events from Kafka into a folder of Parquet files, with a new file every 30 seconds. It runs until it is stopped:
#   tidegate run examples/kafka-to-parquet.yaml -i kafka=HOST:9092 -i hdfs=etl@HOST:9870
# First put click.avsc on HDFS, as /schemas/click.avsc.
name: clicks
params:
  kafka: 127.0.0.1:9092
  hdfs: etl@127.0.0.1:9870
  topic: clicks

stream:
  every: 30s

sources:
  - type: kafka
    connection: { brokers: '${kafka}' }
    topic: ${topic}
    format: json
    avsc: webhdfs://${hdfs}/schemas/click.avsc
    fields:
      user_id: $.user.id
    metadata: { kafka_partition: partition, kafka_offset: offset }

sinks:
  - type: file
    path: webhdfs://${hdfs}/data/clicks
    format: parquet
    mode: append
  - type: file
    from: rejects
    path: webhdfs://${hdfs}/data/clicks_rejects
    format: json
    mode: append
