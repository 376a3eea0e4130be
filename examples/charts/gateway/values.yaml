image:
  repository: registry.example.com/gateway
  tag: "" # the chart's appVersion
replicas: 1
className: gateway
annotations: {}
resources: {}
