apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ .Values.className }}
  labels: {{- include "gateway.labels" . | nindent 4 }}
spec:
  controller: example.com/gateway
