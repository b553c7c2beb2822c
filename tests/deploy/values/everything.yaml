# Every switch on, with the bundled Valkey.
image: {repository: registry.example/team/sluice, tag: "1.2"}
imagePullSecrets: [{name: pull}]
workers: 2
auth:
  keys: {assistant: "", batch: "a:key$with\"signs"}
config:
  route: [searxng, brave]
  rate_limit: off
  engines:
    searxng: {base_url: "http://searxng.search:8080"}
    brave: {monthly_budget: 20.5}
  callers:
    batch: {rate_limit: 2/hour}
  fetch: {max_buffered_bytes: 134217728}
  search:
    domain_tiers: {wiki.example.com: primary}
blacklist: [site2.example, "*://*.farm.example/*"]
secretEnv: {BRAVE_API_KEY: brave-secret}
extraEnv: [{name: SLUICE_LOG_QUERIES, value: "true"}]
service: {type: LoadBalancer, port: 80, annotations: {example.com/internal: "true"}}
ingress:
  enabled: true
  className: traefik
  annotations: {example.com/timeout: "310"}
  hosts: [search.example.com]
  tls: [{secretName: sluice-tls, hosts: [search.example.com]}]
autoscaling:
  enabled: true
  behavior: {scaleDown: {stabilizationWindowSeconds: 600}}
podDisruptionBudget: {maxUnavailable: 25%}
networkPolicy:
  enabled: true
  ingressFrom: [{podSelector: {}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  extraEgress:
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: search}}}]
      ports: [{port: 8080}]
metrics:
  port: 9464
  serviceMonitor: {enabled: true, labels: {release: monitoring}}
  prometheusRule:
    enabled: true
    labels: {release: monitoring}
    alertLabels: {team: search}
    disabledAlerts: [SluiceModelFailing]
  dashboard: {enabled: true, annotations: {grafana_folder: Search}}
valkey:
  persistence: {enabled: true, storageClass: fast}
  nodeSelector: {disk: ssd}
serviceAccount: {annotations: {example.com/role: search}}
podAnnotations: {example.com/owner: search}
podLabels: {team: search}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: spot, operator: Exists}]
