apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Release.Name }}
  labels:
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/managed-by: {{ .Release.Service }}
spec:
  ingressClassName: {{ .Values.className }}
  rules:
    - host: {{ required "host is required" .Values.host | quote }}
      http:
        paths:
          {{- range $path, $service := .Values.paths }}
          - path: {{ $path }}
            pathType: Prefix
            backend:
              service:
                name: {{ $service }}
                port: {name: http}
          {{- end }}
