{{- range $role := list "api" "scheduler" }}
{{ include "tidegate.role" (dict "root" $ "role" $role "component" $role "own" (get $.Values $role)) }}
{{- end }}
{{- range $name, $given := .Values.workers }}
{{- $own := mergeOverwrite (deepCopy $.Values.workerDefaults) $given }}
{{ include "tidegate.role" (dict "root" $ "role" "worker" "component" (print "worker-" $name) "own" $own "pools" ($own.pools | default (list $name))) }}
{{- end }}
