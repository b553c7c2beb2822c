# docker compose up -d                        Sluice on 127.0.0.1:8000
# docker compose --profile monitoring up -d   and Grafana on 127.0.0.1:3000
name: sluice

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  sluice:
    <<: *service
    build: .
    # Engines' keys and any other setting go in .env.
    env_file:
      - path: .env
        required: false
    environment:
      # The port is published on loopback only. With SLUICE_API_KEYS set, a key is still required.
      SLUICE_ALLOW_ANONYMOUS: "true"
      SLUICE_REDIS_URL: redis://valkey:6379/0
      SLUICE_ENGINES__SEARXNG__BASE_URL: http://searxng:8080
      SLUICE_METRICS_BIND: 0.0.0.0:9090
    ports: ["127.0.0.1:8000:8000"]
    read_only: true
    tmpfs: [/tmp]
    init: true
    stop_grace_period: 135s
    depends_on:
      valkey:
        condition: service_healthy
      searxng:
        condition: service_started

  valkey:
    <<: *service
    image: valkey/valkey:9.1-alpine
    user: valkey
    # This policy evicts the cache, and never the spend counters.
    command: [valkey-server, --maxmemory, 256mb, --maxmemory-policy, volatile-lru, --appendonly, "yes", --save, ""]
    read_only: true
    volumes: ["valkey:/data"]
    healthcheck:
      test: [CMD, valkey-cli, -e, ping]
      interval: 5s

  searxng:
    <<: *service
    # Old releases stop working as the sites that they read change.
    image: searxng/searxng:${SEARXNG_TAG:-latest}
    # Its entry point takes ownership of its folders.
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, SETGID, SETUID]
    volumes: ["./deploy/searxng.yml:/etc/searxng/settings.yml:ro"]

  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./helm/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    profiles: [monitoring]
    image: grafana/grafana:12.3.1
    environment:
      # Anyone on this machine may look; nobody can sign in, so the default password is of no use.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sluice.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasources.yaml:/etc/grafana/provisioning/datasources/sluice.yaml:ro
      - ./deploy/grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/sluice.yaml:ro
      - ./helm/files/dashboard.json:/etc/grafana/dashboards/sluice.json:ro
    depends_on: [prometheus]

volumes:
  valkey:
  prometheus:
