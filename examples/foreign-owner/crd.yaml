# Stands in for the CRD that the database's own operator installs.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.db.example.org
spec:
  group: db.example.org
  names: { kind: Cluster, plural: clusters }
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [backupSecret]
              properties:
                backupSecret: { type: string }
