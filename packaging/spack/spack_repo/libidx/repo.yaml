repo:
  namespace: libidx
  api: v2.0
