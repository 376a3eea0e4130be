version: 1
name: shop

vars:
  domain: shop.example.com

defaults:
  namespace: shop
  createNamespace: true
  timeout: 2m

repositories:
  platform:
    url: http://127.0.0.1:8879
