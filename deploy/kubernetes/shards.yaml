apiVersion: v1
kind: Service
metadata:
  name: sbistream-shards
  labels: {app: sbistream-shard}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: sbistream-shard}
  ports:
    - {name: zeromq, port: 5555}
    - {name: http, port: 9108}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sbistream
spec:
  serviceName: sbistream-shards
  replicas: 3  # also in --shard below, and as the list in proxy.yaml
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: sbistream-shard}
  template:
    metadata:
      labels: {app: sbistream-shard}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: sbistream
          image: sbistream:0.1.0
          args: [run, /etc/sbistream/config.yaml, --shard, $(SHARD)/3]
          env:
            - name: SHARD
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
          ports:
            - {name: zeromq, containerPort: 5555}
            - {name: http, containerPort: 9108}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources:  # no CPU limit: throttling would show as dropped frames
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/sbistream}
            - {name: secrets, mountPath: /run/secrets/sbistream}
            - {name: state, mountPath: /var/lib/sbistream}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: sbistream}}
        - {name: secrets, secret: {secretName: sbistream-shards}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
