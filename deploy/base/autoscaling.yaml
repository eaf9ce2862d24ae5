# The Deployments state no replicas, so that applying them again does not undo a scale-out.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gateway}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}, minReplicas: 2, maxReplicas: 6}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: worker}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}, minReplicas: 2, maxReplicas: 16}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: features}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: features}, minReplicas: 2, maxReplicas: 8}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: localizer}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: localizer}, minReplicas: 2, maxReplicas: 4}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: detector}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: detector}, minReplicas: 2, maxReplicas: 8}
