image:
  repository: registry.example.com/shop/search
  tag: 0.14.2
env:
  DATABASE_HOST: db
