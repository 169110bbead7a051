# One primary. To use a server of your own, drop this file, and change VALKEY_URL and Weir's egress.
apiVersion: v1
kind: Service
metadata:
  name: weir-valkey
spec:
  selector: {app.kubernetes.io/name: weir-valkey}
  ports:
    - {name: valkey, port: 6379, targetPort: valkey}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: weir-valkey
spec:
  serviceName: weir-valkey
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: weir-valkey}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weir-valkey}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: valkey
          image: valkey/valkey:8.1
          command: [valkey-server]
          args:
            - --dir
            - /data
            - --requirepass
            - $(VALKEY_PASSWORD)
            # A lost first form changes a conversation's history, so nothing is evicted or forgotten.
            - --appendonly
            - "yes"
            - --maxmemory-policy
            - noeviction
            # At least 1.5 times store_bytes and forms_bytes in weir.yaml.
            - --maxmemory
            - 2gb
          env:
            - name: VALKEY_PASSWORD
              valueFrom:
                secretKeyRef: {name: weir, key: valkey.password}
          ports:
            - {name: valkey, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: valkey}
            periodSeconds: 2
          resources:
            requests: {cpu: 100m, memory: 2Gi}
            # A rewrite of the log forks, and needs room above maxmemory.
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
