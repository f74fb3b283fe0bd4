apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.example.com
spec:
  group: example.com
  names: { kind: Website, plural: websites }
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [host, image, replicas]
              properties:
                host:
                  type: string
                  x-kubernetes-validations:
                    - { rule: self == oldSelf, message: the host cannot be changed }
                image: { type: string }
                replicas: { type: integer, format: int32, minimum: 0 }
            status:
              type: object
              properties:
                observedGeneration: { type: integer }
                readyReplicas: { type: integer }
