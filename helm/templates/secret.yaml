{{- if and .Values.existingSecret .Values.secrets }}
{{- fail "Give existingSecret or secrets, not both." }}
{{- else if not .Values.existingSecret }}
{{- range list "DATABASE_URL" "TIDEGATE_SECRET_KEYS" }}
{{- $_ := required (printf "Set existingSecret, or secrets.%s. See docs/kubernetes.md." .) (get $.Values.secrets .) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "tidegate.secretName" . }}
  labels:
    {{- include "tidegate.labels" . | nindent 4 }}
data:
  {{- range $name, $value := .Values.secrets }}
  {{ $name }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
