global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

# One job for each store. The rules and dashboards take every job whose name begins with polar-stream.
scrape_configs:
  - job_name: polar-stream
    static_configs:
      - targets: [worker-1:9464, worker-2:9464]
