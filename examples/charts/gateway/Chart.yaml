apiVersion: v2
name: gateway
description: An ingress controller
version: 0.9.4
appVersion: "1.12.2"
