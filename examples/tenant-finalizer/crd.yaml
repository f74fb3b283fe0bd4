apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: shares.example.com
spec:
  group: example.com
  names: { kind: Share, plural: shares }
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
              properties:
                readOnly: { type: boolean, default: false }
            status:
              type: object
              properties:
                draining: { type: boolean, default: false }
