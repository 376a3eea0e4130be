{{- /* The password is made once: a new one would not match the data on the volume. */}}
{{- $existing := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "postgres.labels" . | nindent 4 }}
data:
  password: {{ dig "data" "password" (randAlphaNum 24 | b64enc) $existing | quote }}
