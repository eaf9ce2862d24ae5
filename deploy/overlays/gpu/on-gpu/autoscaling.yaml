# Each replica holds a whole GPU.
- {op: replace, path: /spec/minReplicas, value: 1}
- {op: replace, path: /spec/maxReplicas, value: 2}
