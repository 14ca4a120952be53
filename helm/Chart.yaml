apiVersion: v2
name: tidegate
description: Moves data between systems, and publishes it only after checking it against its source
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.25.0-0'
