# A web server's log into Kafka, each line once, through rotations and restarts. It runs until it is stopped.
#   tidegate run examples/logs-to-kafka.yaml --connections connections.yaml
# Every web server can run this same file: each host name has a position of its own.
name: access-log
stream: { every: 5s }
sources:
  - type: tail
    path: /var/log/nginx/access.log
sinks:
  - type: kafka
    connection: kafka
    topic: access-log
