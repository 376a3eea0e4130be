name: gateway
namespace: edge
chart: platform/gateway
version: 0.9.4
labels: {team: platform}
set: {replicas: 2}
