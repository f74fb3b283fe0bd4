# Broken on purpose. The code reads like `get` and `list`, but a cache stays current by `watch`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: role-cache
  namespace: operators
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: role-cache
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: role-cache
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: role-cache
subjects:
  - kind: ServiceAccount
    name: role-cache
    namespace: operators
