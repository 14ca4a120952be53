{{- define "tidegate.name" -}}
{{- ternary .Release.Name (printf "%s-tidegate" .Release.Name) (contains "tidegate" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{- define "tidegate.secretName" -}}
{{- .Values.existingSecret | default (include "tidegate.name" .) -}}
{{- end }}

{{- define "tidegate.labels" -}}
app.kubernetes.io/name: tidegate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* Takes root and component. */}}
{{- define "tidegate.selector" -}}
app.kubernetes.io/name: tidegate
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{/* The metadata of a pod. Takes root, component, pod and annotations. */}}
{{- define "tidegate.podMetadata" -}}
labels:
  {{- merge (include "tidegate.selector" . | fromYaml) .pod.labels | toYaml | nindent 2 }}
annotations:
  {{- merge .annotations .pod.annotations | toYaml | nindent 2 }}
{{- end }}

{{/* What all pods share. Takes root, pod and scratchSize, and ends within the list of volumes. */}}
{{- define "tidegate.podSpec" -}}
# A Service named tidegate would otherwise set TIDEGATE_PORT.
enableServiceLinks: false
automountServiceAccountToken: false
{{- range $field := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" "securityContext" }}
{{- with get $.pod $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
volumes:
  - name: scratch
    emptyDir: { sizeLimit: {{ quote .scratchSize }} }
  - name: home
    emptyDir: { sizeLimit: 256Mi }
  {{- with .pod.volumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* What all containers share. Takes root, pod and resources, and ends within the list of mounts. */}}
{{- define "tidegate.container" -}}
{{- $image := .root.Values.image -}}
name: tidegate
image: {{ printf "%s:%s" (required "Set image.repository to where you pushed the image of deploy/Dockerfile." $image.repository) ($image.tag | default .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
resources:
  {{- toYaml .resources | nindent 2 }}
volumeMounts:
  - { name: scratch, mountPath: /tmp }
  - { name: home, mountPath: /var/lib/tidegate }
  {{- with .pod.volumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* A role's environment. Takes root, role, own (its values) and pools. */}}
{{- define "tidegate.env" -}}
{{- $values := .root.Values }}
{{- $settings := dict }}
{{- if $values.ingress.enabled }}
{{- $_ := set $settings "TIDEGATE_URL" (printf "%s://%s" (ternary "https" "http" (ne $values.ingress.tlsSecret "")) $values.ingress.host) }}
{{- $_ := set $settings "TIDEGATE_PROXIES" 1 }}
{{- end }}
{{- $fixed := dict "TIDEGATE_HOST" "0.0.0.0" "TIDEGATE_PORT" 4780 "TIDEGATE_DATA" "/var/lib/tidegate" "TIDEGATE_DRAIN_SECONDS" .own.drainSeconds }}
{{- with .pools }}{{ $_ := set $fixed "TIDEGATE_POOLS" (join "," .) }}{{ end }}
{{- range $name, $value := mergeOverwrite $settings $values.settings (.own.settings | default dict) $fixed }}
- name: {{ $name }}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- $required := list "DATABASE_URL" "TIDEGATE_SECRET_KEYS" }}
{{- $shared := list "REDIS_URL" "TIDEGATE_SPOOL" "TIDEGATE_METRICS_TOKEN" }}
{{- $byRole := dict
  "api" (list "TIDEGATE_ADMIN_EMAIL" "TIDEGATE_ADMIN_PASSWORD" "TIDEGATE_SMTP_URL" "TIDEGATE_OIDC_CLIENT_SECRET")
  "scheduler" (list "TIDEGATE_SMTP_URL")
  "worker" list }}
{{- range concat $required $shared (get $byRole .role) }}
- name: {{ . }}
  valueFrom:
    secretKeyRef: { name: {{ include "tidegate.secretName" $.root | quote }}, key: {{ . }}, optional: {{ not (has . $required) }} }
{{- end }}
{{- end }}
