{{- if .Values.networkPolicy.enabled }}
{{- $bundled := eq (include "sluice.redis" .) "bundled" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "sluice.metadata" (list . "gateway" "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "sluice.selector" (list . "gateway") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: 8000
      {{- with .Values.networkPolicy.ingressFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports:
        - port: {{ int .Values.metrics.port }}
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
      {{- with .Values.networkPolicy.dnsTo }}
      to:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except:
              - 0.0.0.0/8
              - 10.0.0.0/8
              - 100.64.0.0/10
              - 127.0.0.0/8
              - 168.63.129.16/32
              - 169.254.0.0/16
              - 172.16.0.0/12
              - 192.0.0.0/24
              - 192.168.0.0/16
              - 198.18.0.0/15
              - 224.0.0.0/3
        # Global unicast, less Teredo and 6to4, which can wrap a private address.
        - ipBlock:
            cidr: 2000::/3
            except: ["2001::/32", "2002::/16"]
    {{- if $bundled }}
    - ports:
        - port: 6379
      to:
        - podSelector:
            matchLabels:
              {{- include "sluice.selector" (list . "valkey") | nindent 14 }}
    {{- end }}
    {{- with .Values.networkPolicy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- if $bundled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "sluice.metadata" (list . "valkey" "-valkey") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "sluice.selector" (list . "valkey") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: 6379
      from:
        - podSelector:
            matchLabels:
              {{- include "sluice.selector" (list . "gateway") | nindent 14 }}
{{- end }}
{{- end }}
