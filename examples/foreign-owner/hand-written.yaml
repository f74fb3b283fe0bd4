# Broken on purpose. It has the verb of each call, and the rules that the plug-in hands out.
# Nothing in the code hints at `update` on clusters/finalizers.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: foreign-owner
  namespace: operators
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: foreign-owner
rules:
  - apiGroups: [db.example.org]
    resources: [clusters]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: [backup.example.com]
    resources: [objectstores]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: foreign-owner
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: foreign-owner
subjects:
  - kind: ServiceAccount
    name: foreign-owner
    namespace: operators
