apiVersion: v2
name: syncer
description: A GitOps agent for Helm releases
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
