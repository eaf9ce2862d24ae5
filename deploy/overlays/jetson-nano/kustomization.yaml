# Agents on Jetson Nano (JetPack 4.6). Its Python is too old for the agent, so Triton runs the detector.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../edge]
# For a camera on /dev/video0, add ../../components/capture-device at the end.
components: [profile, ../../release]
