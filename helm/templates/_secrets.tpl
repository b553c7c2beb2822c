{{/*
Takes (list $ ENTRY), and gives what the release's Secret holds there, or else a new secret.
It is remembered, so that the Secret and the pods' checksums agree.
*/}}
{{- define "sluice.generated" -}}
{{- $root := first . }}
{{- $entry := last . }}
{{- $memo := print "generated." $entry }}
{{- if not (hasKey $root $memo) }}
{{- $secret := lookup "v1" "Secret" $root.Release.Namespace (include "sluice.fullname" $root) }}
{{- $_ := set $root $memo (dig "data" $entry "" $secret | b64dec | default (randAlphaNum 40)) }}
{{- end }}
{{- get $root $memo }}
{{- end }}

{{/* The callers' keys that the chart holds, as YAML by name. */}}
{{- define "sluice.keys" -}}
{{- if not (or .Values.auth.existingSecret .Values.auth.allowAnonymous) }}
{{- range $name, $key := default (dict "default" "") .Values.auth.keys }}
{{ quote $name }}: {{ default (include "sluice.generated" (list $ (print "key-" $name))) $key | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Every entry of the release's Secret, as YAML. */}}
{{- define "sluice.secrets" -}}
{{- $entries := dict }}
{{- $pairs := list }}
{{- range $name, $key := include "sluice.keys" . | fromYaml }}
{{- $_ := set $entries (print "key-" $name) $key }}
{{- $pairs = append $pairs (printf "%s:%s" $name $key) }}
{{- $_ := set $entries "api-keys" (join "," $pairs) }}
{{- end }}
{{- if and (eq (include "sluice.redis" .) "bundled") (not .Values.valkey.existingSecret) }}
{{- $_ := set $entries "valkey-password" (include "sluice.generated" (list . "valkey-password")) }}
{{- end }}
{{- with .Values.externalRedis.url }}
{{- $_ := set $entries "redis-url" . }}
{{- end }}
{{- range $name, $value := .Values.secretEnv }}
{{- $_ := set $entries $name $value }}
{{- end }}
{{- toYaml $entries }}
{{- end }}

{{/* Takes (list $ SECTION ENTRY): the section's existing Secret, or else that entry of ours. */}}
{{- define "sluice.secretRef" -}}
{{- $section := index . 1 -}}
valueFrom:
  secretKeyRef:
    {{- if $section.existingSecret }}
    name: {{ quote $section.existingSecret }}
    key: {{ quote $section.existingSecretKey }}
    {{- else }}
    name: {{ include "sluice.fullname" (first .) | quote }}
    key: {{ last . | quote }}
    {{- end }}
{{- end }}
