apiVersion: v1
kind: Service
metadata:
  name: sbistream
spec:
  selector: {app: sbistream-proxy}
  ports:
    - {name: zeromq, port: 5555}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sbistream-proxy
spec:
  replicas: 2  # each serves every camera, so a subscriber may land on any
  selector:
    matchLabels: {app: sbistream-proxy}
  template:
    metadata:
      labels: {app: sbistream-proxy}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: proxy
          image: sbistream:0.1.0
          args:
            - proxy
            - tcp://sbistream-0.sbistream-shards:5555
            - tcp://sbistream-1.sbistream-shards:5555
            - tcp://sbistream-2.sbistream-shards:5555
            - --publish=tcp://0.0.0.0:5555
            - --server-key=/run/secrets/sbistream/shards.key
            - --key=/run/secrets/sbistream/proxy.key_secret
            - --client=/run/secrets/clients
          ports:
            - {name: zeromq, containerPort: 5555}
          readinessProbe:
            tcpSocket: {port: zeromq}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/sbistream}
            - {name: clients, mountPath: /run/secrets/clients}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: secrets, secret: {secretName: sbistream-proxy}}
        - {name: clients, configMap: {name: sbistream-clients}}
        - {name: tmp, emptyDir: {}}
