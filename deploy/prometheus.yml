global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  # The alerts select this job by name.
  - job_name: sluice
    static_configs:
      - targets: ["sluice:9090"]
