apiVersion: v2
name: service
description: A stateless HTTP service, from any image
version: 1.6.0
