replicas: 3
database:
  host: db
  existingSecret: db
