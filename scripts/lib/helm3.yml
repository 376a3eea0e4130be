# Helm 3 needs a prefix of its own, because both versions install bin/helm.
name: syncer-helm3
channels:
  - conda-forge
  - nodefaults
dependencies:
  - kubernetes-helm=3.19
