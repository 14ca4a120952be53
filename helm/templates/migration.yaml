{{- if .Values.migration.enabled }}
{{- $name := printf "%s-migrate" (include "tidegate.name" .) }}
{{- /* Before a rollback, the older version refuses a newer database while the running pods are still untouched. */}}
{{- $events := "pre-install,pre-upgrade,pre-rollback" }}
{{- $pod := mergeOverwrite (deepCopy .Values.pod) (.Values.migration.pod | default dict) }}
{{- $shared := dict "root" . "component" "migrate" "pod" $pod "annotations" dict "scratchSize" "256Mi" "resources" .Values.migration.resources }}
{{- if not .Values.existingSecret }}
# A hook runs before the release's own Secret is made or changed.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels:
    {{- include "tidegate.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: {{ $events }}
    helm.sh/hook-weight: '-1'
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
data:
  DATABASE_URL: {{ get .Values.secrets "DATABASE_URL" | b64enc | quote }}
---
{{- end }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  labels:
    {{- include "tidegate.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: {{ $events }}
    helm.sh/hook-weight: '0'
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  activeDeadlineSeconds: {{ .Values.migration.timeoutSeconds }}
  template:
    metadata:
      {{- include "tidegate.podMetadata" $shared | nindent 6 }}
    spec:
      restartPolicy: Never
      {{- include "tidegate.podSpec" $shared | nindent 6 }}
      containers:
        - {{ include "tidegate.container" $shared | indent 10 | trim }}
          args: [migrate]
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: {{ .Values.existingSecret | default $name | quote }}, key: DATABASE_URL }
            {{- with $pod.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
{{- end }}
