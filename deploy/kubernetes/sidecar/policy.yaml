# weir.yaml pins this file. After changing a value, copy the output of `weir policy digest` there.
# For a coding agent, start from config/coding-agent.yaml instead.
kind: fak/tool-result-budget
version: 1.0.0
name: agents
mode: enforce

default:
  initial: {bytes: 16KiB, items: 100}
  continuation: {bytes: 512KiB, items: 5000, pages: 50}

rules:
  - tool: list_issues
    initial: {items: 20}
