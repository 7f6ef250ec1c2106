cameras:
  street:
    source: synthetic://
publish:
  endpoint: tcp://0.0.0.0:5555
  open: true  # reached only from this compose network and the host's loopback
http:
  listen: 0.0.0.0:9108
  token_file: /run/secrets/token
state_dir: /var/lib/sbistream
log:
  format: json
