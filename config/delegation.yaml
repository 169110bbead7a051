# Holds an orchestrator's sub-agents, and any agent's loops, to a budget.
kind: fak/tool-result-budget
version: 1.0.0
name: delegation
mode: enforce

default:
  initial: {bytes: 16KiB, items: 100}

context:

delegation:
  enabled: true
  strategy: hybrid
  max_concurrent: 3
  timeout: 300
  subagent_max_tokens: 4000
  total_delegation_budget: 20000
  count: output
  single_child: {domains: 1, artifacts: 4, bytes: 100KiB, calls: 8}

calls: {budget: 200, reserve_percent: 20, verify_tools: []}

breaker: {failures: 2, repeats: 3, cooldown: 60, except: []}
