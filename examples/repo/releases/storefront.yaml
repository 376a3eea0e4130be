name: storefront
chart: platform/service
version: ^1.6.0
dependsOn: [api, search]
labels: {team: shop}
values:
  - ../values/common.yaml
  - ../values/storefront.yaml
set:
  env.PUBLIC_URL: https://${{ vars.domain }}
