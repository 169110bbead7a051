# Needs the Secret weir, with the keys secret, admin.token, agents.key, anthropic.key and
# valkey.password.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - poddisruptionbudget.yaml
  - valkey.yaml
  - networkpolicies.yaml
  - podmonitor.yaml

configMapGenerator:
  - name: weir
    files: [weir.yaml, policy.yaml]
    options:
      # A hashed name would replace the pods on each change. With a fixed one, Weir reloads.
      disableNameSuffixHash: true

images:
  # Set newName to where you pushed the image.
  - {name: weir, newTag: 0.1.0}
