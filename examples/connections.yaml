# The names that the example jobs use. Copy it, and keep the entries that you need.
hive: hive://etl@hive.example.com:10000?webhdfs=namenode.example.com:9870
hdfs: webhdfs://etl@namenode.example.com:9870
clickhouse: http://etl:${env:CLICKHOUSE_PASSWORD}@clickhouse.example.com:8123
mysql: mysql://reader:${env:MYSQL_PASSWORD}@mysql.example.com:3306
impala: impala://etl@impala.example.com:21050
kudu: kudu://master1.example.com:7051,master2.example.com:7051,master3.example.com:7051
kafka: kafka://kafka1.example.com:9092,kafka2.example.com:9092
