# prometheus --config.file=deploy/prometheus/prometheus.yaml
global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files:
  - alerts.yaml

scrape_configs:
  # The alerts add up the replicas of a job, so give each deployment a job of its own.
  - job_name: weir
    static_configs:
      - targets: ["127.0.0.1:9410"]
