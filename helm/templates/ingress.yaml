{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "Set ingress.host." .host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "tidegate.name" $ }}
  labels:
    {{- include "tidegate.labels" $ | nindent 4 }}
  annotations:
    {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "tidegate.name" $ }}
                port: { name: http }
{{- end }}
{{- end }}
