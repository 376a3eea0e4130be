# Shared by api, search and storefront.
logLevel: warn
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 256Mi}
annotations:
  lab/ready: 1s # only the demo's stand-in node reads this
