apiVersion: v2
name: api
description: The shop's API, with its schema migration
version: 2.3.0
appVersion: "4.1.0"
