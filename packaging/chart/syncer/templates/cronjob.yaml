{{- if eq .Values.mode "cronjob" }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "syncer.metadata" . | nindent 2 }}
spec:
  schedule: {{ .Values.cronjob.schedule | quote }}
  suspend: {{ .Values.cronjob.suspend }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next run is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: {{ int .Values.cronjob.activeDeadlineSeconds }}
      template:
        {{- include "syncer.pod" . | nindent 8 }}
{{- end }}
