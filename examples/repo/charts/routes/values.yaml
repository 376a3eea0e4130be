className: gateway
host: ""
paths: {} # path prefix: Service
