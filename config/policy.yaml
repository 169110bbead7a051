# Budgets for the routes in weir.yaml, which pins this file.
# After changing a value, copy the output of `weir policy digest config/policy.yaml` there.
kind: fak/tool-result-budget
version: 1.0.0
name: example
mode: enforce

default:
  initial: {bytes: 16KiB, items: 100}
  continuation: {bytes: 512KiB, items: 5000, pages: 50}

rules:
  # Search results are ranked, so the first few are usually enough.
  - tool: "search_*"
    initial: {items: 10}
    items_at: /items
  - tool: list_issues
    route: github
    initial: {items: 20}
  # An agent that edits a file needs its exact bytes, even if the file is JSON.
  - tool: read_file
    view: head
    continuation: {bytes: 2MiB, pages: 200}
  - tool: read_log
    view: tail

exemptions:
  - tool: get_patch
    route: files
    reason: half a patch does not apply
    owner: platform-team
    expires: 2030-01-31
