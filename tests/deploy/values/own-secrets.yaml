# Nothing is generated, as a renderer without access to the cluster needs.
image: {digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
auth: {existingSecret: callers, existingSecretKey: all.keys}
externalRedis: {existingSecret: redis}
extraEnvFrom: [{secretRef: {name: engines}}]
extraVolumes: [{name: authority, configMap: {name: authority}}]
extraVolumeMounts: [{name: authority, mountPath: /etc/authority}]
networkPolicy: {enabled: true}
serviceAccount: {create: false}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: DoNotSchedule
    labelSelector: {matchLabels: {app.kubernetes.io/name: sluice}}
