# ../prometheus/prometheus.yaml, for a Weir in another container.
global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: weir
    static_configs:
      - targets: ["weir:9410"]
