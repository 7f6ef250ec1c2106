apiVersion: v1
kind: ConfigMap
metadata:
  name: sbistream
data:
  config.yaml: |
    cameras:  # all of them: each shard takes its own
      street:
        source: synthetic://
    publish:
      endpoint: tcp://0.0.0.0:5555
      key_file: /run/secrets/sbistream/shards.key_secret
      clients: [/run/secrets/sbistream/proxy.key]
    http:
      listen: 0.0.0.0:9108
      token_file: /run/secrets/sbistream/token
    state_dir: /var/lib/sbistream/state
    workers: 2  # the pod sees all of the node's cores, not just those it requested
    log:
      format: json
