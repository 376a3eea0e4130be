{{- if eq .Values.mode "agent" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "syncer.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.agent.replicas }}
  # A new pod is ready as a standby, so an old one stops only when its successor works.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "syncer.selector" . | nindent 6 }}
  template:
    {{- include "syncer.pod" . | nindent 4 }}
{{- end }}
