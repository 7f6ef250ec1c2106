global:
  scrape_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: sbistream
    authorization:
      credentials_file: /run/secrets/token
    static_configs:
      - targets: ["sbistream:9108"]
