apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: weir}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weir}
    spec:
      automountServiceAccountToken: false
      # Longer than the preStop pause and limits.drain_timeout together.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir}
      containers:
        - name: weir
          image: weir
          args: [serve, --config, /etc/weir/weir.yaml]
          env:
            - {name: WEIR_LOG_FORMAT, value: json}
            # For `kubectl exec ... -- weir mode`.
            - {name: WEIR_TOKEN_FILE, value: /run/secrets/weir/admin.token}
            - name: VALKEY_PASSWORD
              valueFrom:
                secretKeyRef: {name: weir, key: valkey.password}
            - {name: VALKEY_URL, value: "redis://:$(VALKEY_PASSWORD)@weir-valkey:6379/0"}
          ports:
            - {name: weir, containerPort: 8410}
            - {name: weir-ops, containerPort: 9410}
          # A new replica must reach Valkey, so a rollout with a wrong URL or password stops.
          startupProbe:
            httpGet: {path: /readyz, port: weir-ops}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          # Not /readyz: it fails on all replicas at once when Valkey does. That would empty the
          # Service, though Weir can still pass and cut results.
          readinessProbe:
            httpGet: {path: /healthz, port: weir-ops}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: weir-ops}
            timeoutSeconds: 5
          lifecycle:
            # Weir closes its port on SIGTERM, so the nodes must first stop sending to it.
            preStop:
              sleep: {seconds: 10}
          resources:
            requests: {cpu: 100m, memory: 128Mi, ephemeral-storage: 4Gi}
            # Weir sizes its threads by the CPU limit.
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # No subPath: a file that is mounted with one is never updated.
            - {name: weir-config, mountPath: /etc/weir, readOnly: true}
            - {name: weir-secrets, mountPath: /run/secrets/weir, readOnly: true}
            - {name: weir-state, mountPath: /var/lib/weir}
      volumes:
        - name: weir-config
          configMap: {name: weir}
        - name: weir-secrets
          secret:
            secretName: weir
            # 0440. The files belong to root, and Weir reads them through fsGroup.
            defaultMode: 288
        - name: weir-state
          emptyDir: {sizeLimit: 4Gi}
