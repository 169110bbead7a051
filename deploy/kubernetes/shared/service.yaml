apiVersion: v1
kind: Service
metadata:
  name: weir
spec:
  selector: {app.kubernetes.io/name: weir}
  # Any replica serves any token, but a stateful MCP session's pending calls live in one replica.
  sessionAffinity: ClientIP
  ports:
    - {name: http, port: 8410, targetPort: weir}
