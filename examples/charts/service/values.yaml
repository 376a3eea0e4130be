image:
  repository: ""
  tag: ""
replicas: 1
logLevel: info
env: {}
annotations: {}
resources: {}
