# Sends four messages to the topic clicks for the guides. One of them is bad. Use it only on servers that you can spare.
sources:
  - { type: file, path: examples/sample-data/clicks.jsonl, format: lines }
sinks:
  - { type: kafka, topic: clicks }
