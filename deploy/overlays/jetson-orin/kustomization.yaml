# Agents on Jetson Orin (JetPack 6), with TensorRT in the agent's own process.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../edge]
# For a camera on /dev/video0, add ../../components/capture-device at the end.
components: [profile, ../../release]
