image:
  repository: registry.example.com/postgres
  tag: "" # the chart's appVersion
database: app
storage: 1Gi
annotations: {}
resources: {}
