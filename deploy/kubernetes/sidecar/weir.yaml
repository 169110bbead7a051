listen: 127.0.0.1:8410
# The kubelet and Prometheus come to the pod's address.
ops_listen: 0.0.0.0:9410
public_url: http://127.0.0.1:8410

policy:
  path: policy.yaml
  digest: "sha256:d5bb89730fc38d25668971ad2181c49df7daa8c87345c9ec1a8103d36abd1ca3"

secret_file: /run/secrets/weir/secret
admin_token_file: /run/secrets/weir/admin.token
# The state directory ends with the pod, so receipts go to its log.
receipts: "-"

# The pod is evicted if the state volume passes its sizeLimit, so these stay well below it.
limits: {result_bytes: 256MiB, store_bytes: 1GiB, forms_bytes: 512MiB, spool_bytes: 1GiB}

routes:
  - name: anthropic
    kind: provider
    prefix: /anthropic
    upstream: https://api.anthropic.com
    headers:
      X-Api-Key: {file: /run/secrets/weir/anthropic.key}
  - name: github
    prefix: /github
    upstream: https://api.github.com
    headers:
      User-Agent: weir
    tools:
      - {name: list_issues, method: GET, path: "/repos/*/*/issues"}
