name: db
chart: platform/postgres
version: ~3.2.0
labels: {team: platform}
values: ../values/db.yaml
