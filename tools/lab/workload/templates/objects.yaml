{{- if .Values.unrenderable }}{{ fail "this release is broken on purpose" }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  annotations:
    lab/ready: {{ .Values.ready | quote }}
    lab/generation: {{ .Values.generation | quote }}
spec:
  replicas: 1
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
        - name: main
          image: registry.example.com/workload:{{ .Values.generation }}
{{- range .Values.extras }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-{{ . }}
  annotations:
    lab/generation: {{ $.Values.generation | quote }}
{{- end }}
