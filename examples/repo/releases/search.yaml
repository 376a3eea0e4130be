name: search
chart: platform/service
version: ^1.6.0
dependsOn: [db]
labels: {team: shop}
values:
  - ../values/common.yaml
  - ../values/search.yaml
