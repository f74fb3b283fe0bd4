# Broken on purpose. The controller never deletes a pod, so `delete` was left out, and adopting
# a pod takes it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: owned-pods
  namespace: operators
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: owned-pods
rules:
  - apiGroups: [example.com]
    resources: [workflows]
    verbs: [get, list, watch]
  - apiGroups: [example.com]
    resources: [workflows/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: owned-pods
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: owned-pods
subjects:
  - kind: ServiceAccount
    name: owned-pods
    namespace: operators
