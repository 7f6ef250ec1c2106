# Every port is published on the host's loopback only.
name: sbistream

x-hardened: &hardened
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  sbistream:
    <<: *hardened
    build: ../..
    read_only: true
    tmpfs: [/tmp]
    ports: ["127.0.0.1:5555:5555", "127.0.0.1:9108:9108"]
    volumes:
      - ./config:/etc/sbistream:ro
      - state:/var/lib/sbistream
    secrets: [token]

  prometheus:
    <<: *hardened
    image: prom/prometheus:v3.5.0
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - metrics:/prometheus
    secrets: [token]

  grafana:
    <<: *hardened
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/token
    volumes:
      - ../grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ../grafana/provider.yaml:/etc/grafana/provisioning/dashboards/sbistream.yaml:ro
      - ../grafana/dashboard.json:/etc/grafana/dashboards/sbistream.json:ro
    secrets: [token]

volumes:
  state:
  metrics:

secrets:
  token:
    file: ./secrets/token
