{{- $redis := include "sluice.redis" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "sluice.metadata" (list . "gateway" "") | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicaCount }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
  selector:
    matchLabels:
      {{- include "sluice.selector" (list . "gateway") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "sluice.labels" (list . "gateway") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ toToml .Values.config | sha256sum | quote }}
        checksum/secret: {{ include "sluice.secrets" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "sluice.serviceAccount" . | quote }}
      automountServiceAccountToken: false
      # Kubernetes would add variables that start with SLUICE_, as the settings do.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drain.delaySeconds .Values.drain.timeoutSeconds 10 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "initContainers" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with $value }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "sluice.selector" (list . "gateway") | nindent 14 }}
      {{- end }}
      containers:
        - name: sluice
          image: {{ include "sluice.image" (list .Values.image .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [sluice]
          args: [serve, --host, 0.0.0.0, --port, "8000", --workers, {{ int .Values.workers | quote }}]
          ports:
            - name: http
              containerPort: 8000
            - name: metrics
              containerPort: {{ int .Values.metrics.port }}
          env:
            - name: SLUICE_CONFIG
              value: /etc/sluice/sluice.toml
            - name: SLUICE_BLACKLIST_FILE
              value: /etc/sluice/blacklist.txt
            - name: SLUICE_METRICS_BIND
              value: "0.0.0.0:{{ int .Values.metrics.port }}"
            - name: SLUICE_DRAIN_DELAY
              value: {{ int .Values.drain.delaySeconds | quote }}
            - name: SLUICE_DRAIN_TIMEOUT
              value: {{ int .Values.drain.timeoutSeconds | quote }}
            {{- if .Values.auth.allowAnonymous }}
            - name: SLUICE_ALLOW_ANONYMOUS
              value: "true"
            {{- else }}
            - name: SLUICE_API_KEYS
              {{- include "sluice.secretRef" (list . .Values.auth "api-keys") | nindent 14 }}
            {{- end }}
            {{- if eq $redis "bundled" }}
            - name: SLUICE_REDIS_URL
              value: redis://{{ include "sluice.fullname" . }}-valkey:6379/0
            - name: SLUICE_REDIS__PASSWORD
              {{- include "sluice.secretRef" (list . .Values.valkey "valkey-password") | nindent 14 }}
            {{- else if eq $redis "external" }}
            - name: SLUICE_REDIS_URL
              {{- include "sluice.secretRef" (list . .Values.externalRedis "redis-url") | nindent 14 }}
            {{- end }}
            {{- range $name, $_ := .Values.secretEnv }}
            - name: {{ quote $name }}
              {{- include "sluice.secretRef" (list $ dict $name) | nindent 14 }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.extraEnvFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- pick .Values "startupProbe" "readinessProbe" "livenessProbe" "resources" "securityContext" | toYaml | nindent 10 }}
          # A bad setting's one line then shows in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: config
              mountPath: /etc/sluice
              readOnly: true
            - name: tmp
              mountPath: /tmp
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "sluice.fullname" . | quote }}
        # Several workers add up their metrics here.
        - name: tmp
          emptyDir:
            medium: Memory
            sizeLimit: 64Mi
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
