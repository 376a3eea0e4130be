apiVersion: v2
name: routes
description: The shop's public paths
version: 0.1.0
