# For Gemini CLI. `weir init gemini` uses this policy, and `--policy builtin:gemini` names it.
kind: fak/tool-result-budget
version: 1.0.0
name: gemini
mode: enforce

default:
  view: overview
  initial: {bytes: 16KiB, items: 2000}
  continuation: {bytes: 2MiB, items: 250000, pages: 200}

context:
  reserve_percent: 16.5
  warning: {at: 40, scale: 0.75}
  high: {at: 65, scale: 0.5}
  critical: {at: 80, scale: 0.25}
