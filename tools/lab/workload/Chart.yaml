apiVersion: v2
name: workload
description: A Deployment that takes a while to be ready, and any number of ConfigMaps.
version: 1.0.0
