listen: 0.0.0.0:8410
ops_listen: 0.0.0.0:9410
public_url: http://weir:8410

policy:
  path: policy.yaml
  digest: "sha256:d5bb89730fc38d25668971ad2181c49df7daa8c87345c9ec1a8103d36abd1ca3"

store: {env: VALKEY_URL}
secret_file: /run/secrets/weir/secret
admin_token_file: /run/secrets/weir/admin.token
# The state directory ends with the pod, so receipts go to its log.
receipts: "-"

callers:
  - {name: agents, key_file: /run/secrets/weir/agents.key}

# Valkey's maxmemory must be 1.5 times store_bytes and forms_bytes together. The state volume holds
# the spool and a cache of the store, and the pod is evicted if that passes its sizeLimit.
limits: {result_bytes: 128MiB, store_bytes: 1GiB, forms_bytes: 320MiB, spool_bytes: 1GiB}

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
