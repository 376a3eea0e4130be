database: shop
storage: 20Gi
resources:
  requests: {cpu: 500m, memory: 1Gi}
annotations:
  lab/ready: 2s # only the demo's stand-in node reads this
