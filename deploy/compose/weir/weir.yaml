# A published port cannot reach a container's loopback. compose.yaml publishes these on the host's.
listen: 0.0.0.0:8410
ops_listen: 0.0.0.0:9410
# Add callers before giving a route a credential.
allow_anonymous: true
# Naming a host keeps the check that stops a web page from rebinding its own name to this port.
allowed_hosts: [weir]
public_url: http://127.0.0.1:8410

policy:
  path: policy.yaml
  digest: "sha256:d5bb89730fc38d25668971ad2181c49df7daa8c87345c9ec1a8103d36abd1ca3"

routes:
  - name: anthropic
    kind: provider
    prefix: /anthropic
    upstream: https://api.anthropic.com
  - name: github
    prefix: /github
    upstream: https://api.github.com
    headers:
      User-Agent: weir
    tools:
      - {name: list_issues, method: GET, path: "/repos/*/*/issues"}
