{{- with .Values.krb5Conf }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "tidegate.name" $ }}-krb5
  labels:
    {{- include "tidegate.labels" $ | nindent 4 }}
data:
  krb5.conf: {{ toJson . }}
{{- end }}
