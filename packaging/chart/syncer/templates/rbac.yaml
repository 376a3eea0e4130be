{{- if .Values.rbac.create }}
{{- $name := include "syncer.qualifiedName" . }}
{{- include "syncer.grant" (dict "top" . "name" (print $name ":state")
  "namespace" (include "syncer.stateNamespace" .) "rules" (include "syncer.stateRules" .)) }}
{{- range .Values.rbac.namespaces | uniq | default (list "") }}
{{- include "syncer.grant" (dict "top" $ "name" $name
  "namespace" . "rules" (include "syncer.releaseRules" $)) }}
{{- end }}
{{- end }}
