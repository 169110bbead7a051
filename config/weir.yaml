# weir serve --config config/weir.yaml
listen: 127.0.0.1:8410
ops_listen: 127.0.0.1:9410

policy:
  path: policy.yaml
  digest: "sha256:dfa6c3bb29656e90ad978b6db94ff25fbd039d84d633b5eb648104acddb7b841"

routes:
  # curl http://127.0.0.1:8410/github/repos/rust-lang/rust/issues
  - name: github
    prefix: /github
    upstream: https://api.github.com
    headers:
      User-Agent: weir
      # Authorization: {env: GITHUB_AUTH}
    tools:
      - {name: list_issues, method: GET, path: "/repos/*/*/issues"}
      - {name: search_github, method: GET, path: "/search/*"}

  # Any local file server will do, such as `python3 -m http.server --bind 127.0.0.1 8000`.
  - name: files
    prefix: /files
    upstream: http://127.0.0.1:8000
    tools:
      - {name: read_log, path: "/**/*.log"}
      - {name: get_patch, path: "/**/*.patch"}
      - {name: read_file, path: "/**"}
