apiVersion: 1
providers:
  - {name: sbistream, type: file, options: {path: /etc/grafana/dashboards}}
