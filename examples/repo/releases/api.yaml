name: api
chart: platform/api
version: ^2.3.0
dependsOn: [db]
labels: {team: shop}
values:
  - ../values/common.yaml
  - ../values/api.yaml
