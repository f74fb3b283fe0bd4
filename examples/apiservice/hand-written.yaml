# Broken on purpose. These are the rules from when the installer used `replace` and polled. It now
# needs `patch` and `watch`, and nobody thought of the bundle. The rest of the file is left out.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: metrics.v0.1.0
spec:
  install:
    strategy: deployment
    spec:
      clusterPermissions:
        - serviceAccountName: apiservice
          rules:
            - apiGroups: [apiregistration.k8s.io]
              resources: [apiservices]
              verbs: [get, list, update]
