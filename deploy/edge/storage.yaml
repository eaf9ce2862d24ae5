# The spool and the engine cache. Each board mounts its own folder of this name, and shares nothing.
# A hostPath would do the same, but the restricted level forbids it.
apiVersion: v1
kind: PersistentVolume
metadata: {name: pipesight-board}
spec:
  local: {path: /var/lib/pipesight}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{key: pipesight/edge, operator: Exists}]
  claimRef: {namespace: pipesight, name: board}
  accessModes: [ReadWriteMany]
  capacity: {storage: 32Gi} # Nothing enforces it: the agent watches the disk itself.
  persistentVolumeReclaimPolicy: Retain
  storageClassName: ""
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: board}
spec:
  volumeName: pipesight-board
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 32Gi}
  storageClassName: ""
