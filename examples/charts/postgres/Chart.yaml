apiVersion: v2
name: postgres
description: A single PostgreSQL server
version: 3.2.1
appVersion: "17.4"
