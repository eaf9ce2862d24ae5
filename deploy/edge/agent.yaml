apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: edge
  labels: &labels {app.kubernetes.io/component: edge}
spec:
  selector: {matchLabels: *labels}
  updateStrategy:
    # A board that is switched off counts as unavailable, and would hold up any smaller number for ever.
    rollingUpdate: {maxUnavailable: 100%}
  template:
    metadata: {labels: *labels}
    spec:
      nodeSelector: {kubernetes.io/arch: arm64}
      tolerations: [{key: pipesight/edge, operator: Exists, effect: NoSchedule}]
      runtimeClassName: nvidia
      terminationGracePeriodSeconds: 60
      initContainers: []
      containers:
        - name: agent
          command: [pipesight, edge, run]
          envFrom:
            - configMapRef: {name: every-agent}
            - secretRef: {name: pipesight-edge} # PIPESIGHT_TOKEN, and the camera's PIPESIGHT_SOURCE
          env:
            - name: PIPESIGHT_NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports: []
          volumeMounts:
            - {name: board, mountPath: /board}
            - {name: gateway-ca, mountPath: /gateway-ca, readOnly: true}
      volumes:
        - name: board
          persistentVolumeClaim: {claimName: board}
        # Not a part of the gateway's Secret: a node may read the whole of any Secret that its pods name.
        - name: gateway-ca
          configMap: {name: pipesight-gateway-ca}
