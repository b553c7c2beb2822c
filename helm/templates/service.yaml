apiVersion: v1
kind: Service
metadata:
  {{- include "sluice.metadata" (list . "gateway" "") | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "sluice.selector" (list . "gateway") | nindent 4 }}
  ports:
    - name: http
      port: {{ int .Values.service.port }}
      targetPort: http
---
# Apart from the gateway's Service, so that a load balancer never publishes the metrics.
apiVersion: v1
kind: Service
metadata:
  {{- include "sluice.metadata" (list . "metrics" "-metrics") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "sluice.selector" (list . "gateway") | nindent 4 }}
  ports:
    - name: metrics
      port: {{ int .Values.metrics.port }}
      targetPort: metrics
