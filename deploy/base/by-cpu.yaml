- op: add
  path: /spec/metrics
  value:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
# A pod that leaves can cost a long video its progress, so they leave late and one at a time.
- op: add
  path: /spec/behavior
  value:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]
