image:
  repository: registry.example.com/shop/storefront
  tag: 7.3.0
replicas: 2
env:
  API_URL: http://api
  SEARCH_URL: http://search
