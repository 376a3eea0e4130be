apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
resolvConf: ""
makeIPTablesUtilChains: false
# Measuring disks takes much of an emulated processor.
localStorageCapacityIsolation: false
# Only the network namespace can reach its port.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
