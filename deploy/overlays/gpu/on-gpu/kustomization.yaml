# A component, because a patch in the overlay would come after ../../../release has set the images.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: features|detector}
    path: tensorrt.yaml
  - target: {kind: HorizontalPodAutoscaler, name: features|detector}
    path: autoscaling.yaml
