apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "postgres.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "postgres.selector" . | nindent 4 }}
  ports:
    - name: postgres
      port: 5432
      targetPort: postgres
