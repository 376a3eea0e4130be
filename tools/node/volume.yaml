# The node has no provisioner, so the example's database gets this.
apiVersion: v1
kind: PersistentVolume
metadata:
  name: database
spec:
  capacity: {storage: 20Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /var/lib/database, type: DirectoryOrCreate}
