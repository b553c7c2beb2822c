apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "sluice.metadata" (list . "gateway" "") | nindent 2 }}
data:
  sluice.toml: |
    {{- toToml .Values.config | trim | nindent 4 }}
  blacklist.txt: {{ join "\n" .Values.blacklist | quote }}
