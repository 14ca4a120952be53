# See docs/kubernetes.md. values.schema.json refuses what does not belong here.

image:
  # Required. Build deploy/Dockerfile, and push it to a registry of your own.
  repository: ''
  # Without it, the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# Give one of these two. The keys are the names of settings. The chart makes up no secret.
#   Required: DATABASE_URL, TIDEGATE_SECRET_KEYS
#   Optional: REDIS_URL, TIDEGATE_SPOOL, TIDEGATE_ADMIN_EMAIL, TIDEGATE_ADMIN_PASSWORD, TIDEGATE_SMTP_URL,
#             TIDEGATE_OIDC_CLIENT_SECRET, TIDEGATE_METRICS_TOKEN
existingSecret: ''
secrets: {}

# Other settings for every role, such as TIDEGATE_LOG_LEVEL. Each role may have `settings` of its own.
settings: {}

# The text of /etc/krb5.conf, for the api and workers.
krb5Conf: ''

api:
  replicas: 2
  drainSeconds: 20
  scratchSize: 5Gi
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 3Gi }
  autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 6, cpuPercent: 75 }
  disruptionBudget: { enabled: true, maxUnavailable: 1 }

scheduler:
  replicas: 2
  drainSeconds: 20
  scratchSize: 1Gi
  resources:
    requests: { cpu: 100m, memory: 384Mi }
    limits: { memory: 1Gi }
  disruptionBudget: { enabled: true, maxUnavailable: 1 }

# One Deployment for each entry, which serves the pool of that name. An entry overrides workerDefaults.
workers:
  default: {}

workerDefaults:
  replicas: 2
  drainSeconds: 120
  # The emptyDir for segments, and for what transforms spill.
  scratchSize: 20Gi
  # A pod may see all the cores of its node, so the default of this setting could be far too high.
  settings: { TIDEGATE_SPLITS: 4 }
  resources:
    requests: { cpu: 2, memory: 4Gi }
    limits: { memory: 10Gi }
  autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 10, cpuPercent: 70 }
  disruptionBudget: { enabled: true, maxUnavailable: 1 }

migration:
  # Without the hook, the first new pod migrates.
  enabled: true
  timeoutSeconds: 1800
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }

# For every pod. api, scheduler, migration and each entry of workers may have a `pod` that overrides it.
pod:
  labels: {}
  annotations: {}
  # It must exist before the install, since the migration runs first.
  serviceAccountName: ''
  priorityClassName: ''
  nodeSelector: {}
  tolerations: []
  affinity: {}
  env: []
  volumes: []
  volumeMounts: []
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: { type: RuntimeDefault }

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  host: ''
  className: ''
  # The Secret with the host's certificate. If TLS ends further out, set settings.TIDEGATE_URL.
  tlsSecret: ''
  # Live logs are server-sent events, a request may wait for a run, and a body may have 4 MB.
  annotations:
    nginx.ingress.kubernetes.io/proxy-buffering: 'off'
    nginx.ingress.kubernetes.io/proxy-read-timeout: '3660'
    nginx.ingress.kubernetes.io/proxy-body-size: 4m
