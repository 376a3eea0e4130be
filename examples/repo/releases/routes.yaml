name: routes
chart: ../charts/routes
dependsOn: [storefront, edge/gateway]
labels: {team: shop}
values:
  host: ${{ vars.domain }}
  paths:
    /: storefront
    /api: api
