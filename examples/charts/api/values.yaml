image:
  repository: registry.example.com/shop/api
  tag: "" # the chart's appVersion
replicas: 1
logLevel: info
database:
  host: ""
  existingSecret: "" # has the key "password"
annotations: {}
resources: {}
