{{/* A CronJob's name may have 52 characters. */}}
{{- define "syncer.name" -}}
{{- ternary .Release.Name (printf "%s-syncer" .Release.Name) (contains "syncer" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{/* For objects outside the release's namespace, where another release of this name may have some. */}}
{{- define "syncer.qualifiedName" -}}
{{ include "syncer.name" . }}:{{ .Release.Namespace }}
{{- end -}}

{{- define "syncer.serviceAccount" -}}
{{- if .Values.serviceAccount.create -}}
{{- .Values.serviceAccount.name | default (include "syncer.name" .) -}}
{{- else -}}
{{- required "serviceAccount.name is required when serviceAccount.create is false" .Values.serviceAccount.name -}}
{{- end -}}
{{- end -}}

{{- define "syncer.stateNamespace" -}}
{{- .Values.stateNamespace | default .Release.Namespace -}}
{{- end -}}

{{- define "syncer.selector" -}}
app.kubernetes.io/name: syncer
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "syncer.labels" -}}
{{ include "syncer.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "syncer.metadata" -}}
name: {{ include "syncer.name" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "syncer.labels" . | nindent 2 }}
{{- end -}}
