apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent}
    spec:
      # With a token for the API, the agent might read the Secret or move the pin.
      automountServiceAccountToken: false
      # The agent stops first, and Weir drains in the time that is left.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: weir
          image: weir
          # This makes it a sidecar: it starts before the agent and stops after it.
          restartPolicy: Always
          args: [serve, --config, /etc/weir/weir.yaml]
          env:
            - {name: WEIR_LOG_FORMAT, value: json}
            # For `kubectl exec ... -- weir mode`.
            - {name: WEIR_TOKEN_FILE, value: /run/secrets/weir/admin.token}
          ports:
            - {name: weir-ops, containerPort: 9410}
          # The agent starts once Weir can store results. There is no readinessProbe: it would take
          # the agent's pod out of service over a full disk, when results are still held to their cap.
          startupProbe:
            httpGet: {path: /readyz, port: weir-ops}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: weir-ops}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi, ephemeral-storage: 4Gi}
            # Weir sizes its threads by the CPU limit.
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            runAsUser: 65532
            runAsGroup: 65532
          volumeMounts:
            # No subPath: a file that is mounted with one is never updated.
            - {name: weir-config, mountPath: /etc/weir, readOnly: true}
            - {name: weir-secrets, mountPath: /run/secrets/weir, readOnly: true}
            - {name: weir-state, mountPath: /var/lib/weir}
      containers:
        # Your agent. It mounts none of Weir's volumes, and runs as another user.
        - name: agent
          image: agent
          env:
            - {name: ANTHROPIC_BASE_URL, value: "http://127.0.0.1:8410/anthropic"}
            # A placeholder, because clients need a key. Weir replaces it with the real one.
            - {name: ANTHROPIC_API_KEY, value: held-by-weir}
            - {name: WEIR_URL, value: "http://127.0.0.1:8410"}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            runAsUser: 1000
            runAsGroup: 1000
      volumes:
        - name: weir-config
          configMap: {name: weir-sidecar}
        - name: weir-secrets
          secret:
            secretName: weir-sidecar
            # 0440. The files belong to root, and Weir reads them through fsGroup.
            defaultMode: 288
        - name: weir-state
          emptyDir: {sizeLimit: 4Gi}
