{{/* A Deployment with its budget and autoscaler. Takes root, role, component, own (its values) and pools. */}}
{{- define "tidegate.role" -}}
{{- $values := .root.Values }}
{{- $name := printf "%s-%s" (include "tidegate.name" .root) .component }}
{{- $pod := mergeOverwrite (deepCopy $values.pod) (.own.pod | default dict) }}
{{- $autoscaling := .own.autoscaling | default dict }}
{{- $hasKerberos := and $values.krb5Conf (ne .role "scheduler") }}
{{- /* Requests still arrive for a moment after an api pod is told to stop. */}}
{{- $linger := ternary 5 0 (eq .role "api") }}
{{- $shared := dict "root" .root "component" .component "pod" $pod "scratchSize" .own.scratchSize "resources" .own.resources }}
{{- $_ := set $shared "annotations" (dict "checksum/config" (list $values.secrets $values.krb5Conf | toJson | sha256sum)) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels:
    {{- include "tidegate.labels" .root | nindent 4 }}
spec:
  {{- if not $autoscaling.enabled }}
  replicas: {{ .own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxSurge: 25%, maxUnavailable: {{ ternary 0 1 (eq .role "api") }} }
  selector:
    matchLabels:
      {{- include "tidegate.selector" . | nindent 6 }}
  template:
    metadata:
      {{- include "tidegate.podMetadata" $shared | nindent 6 }}
    spec:
      # The process ends by itself 5 s after its time to drain.
      terminationGracePeriodSeconds: {{ add $linger .own.drainSeconds 15 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tidegate.selector" . | nindent 14 }}
      {{- include "tidegate.podSpec" $shared | nindent 6 }}
        {{- if $hasKerberos }}
        - name: krb5
          configMap: { name: {{ include "tidegate.name" .root }}-krb5 }
        {{- end }}
      containers:
        - {{ include "tidegate.container" $shared | indent 10 | trim }}
            {{- if $hasKerberos }}
            - { name: krb5, mountPath: /etc/krb5.conf, subPath: krb5.conf, readOnly: true }
            {{- end }}
          args: [serve, --role, {{ .role }}]
          env:
            {{- include "tidegate.env" . | trim | nindent 12 }}
            {{- with $pod.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: http, containerPort: 4780 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # Patient, since a busy worker answers late. It does not depend on Postgres.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 15
            failureThreshold: 6
          {{- if $linger }}
          lifecycle:
            preStop:
              exec: { command: [sleep, {{ quote $linger }}] }
          {{- end }}
{{- if .own.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels:
    {{- include "tidegate.labels" .root | nindent 4 }}
spec:
  maxUnavailable: {{ .own.disruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "tidegate.selector" . | nindent 6 }}
{{- end }}
{{- if $autoscaling.enabled }}
{{- if gt (int $autoscaling.minReplicas) (int $autoscaling.maxReplicas) }}
{{- fail (printf "%s: autoscaling.minReplicas is above maxReplicas." .component) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels:
    {{- include "tidegate.labels" .root | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }} }
  minReplicas: {{ $autoscaling.minReplicas }}
  maxReplicas: {{ $autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $autoscaling.cpuPercent }} }
    {{- with $autoscaling.metrics }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  behavior:
    # Loads come in waves, and a pod that leaves hands its work over.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - { type: Pods, value: 1, periodSeconds: 120 }
{{- end }}
{{- end }}
