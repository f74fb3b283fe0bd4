# Broken on purpose. No verb is missing, but the RoleBinding is deleted with the tenant's
# namespace, while the controller still needs it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tenant-finalizer
  namespace: operators
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tenant-finalizer
  namespace: acme
rules:
  - apiGroups: [example.com]
    resources: [shares, shares/status]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenant-finalizer
  namespace: acme
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tenant-finalizer
subjects:
  - kind: ServiceAccount
    name: tenant-finalizer
    namespace: operators
