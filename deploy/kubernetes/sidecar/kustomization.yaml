# Needs the Secret weir-sidecar, with the keys secret, admin.token and anthropic.key.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - podmonitor.yaml

configMapGenerator:
  - name: weir-sidecar
    files: [weir.yaml, policy.yaml]
    options:
      # A hashed name would replace the pods on each change. With a fixed one, Weir reloads.
      disableNameSuffixHash: true

images:
  # Set newName to where you pushed each image.
  - {name: weir, newTag: 0.1.0}
  - {name: agent, newTag: 0.1.0}
