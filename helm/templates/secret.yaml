{{- with include "sluice.secrets" . | fromYaml }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "sluice.metadata" (list $ "gateway" "") | nindent 2 }}
type: Opaque
data:
  {{- range $entry, $value := . }}
  {{ quote $entry }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
