# For Codex. `weir init codex` and `weir run -- codex` use this policy, and `--policy builtin:codex`
# names it.
#
# Codex cuts the middle out of a result of more than 40,000 bytes, and that applies to what `weir read`
# prints too. A script may print a page as a JSON string, so each cap leaves room for the escapes.
kind: fak/tool-result-budget
version: 1.0.0
name: codex
mode: enforce

# Commands that `weir init codex` captures have this budget, under the name `Bash`. Codex reads files
# through its shell and its scripts parse output, so the cap is high, and only bytes can reach it.
default:
  view: overview
  initial: {bytes: 24KiB, items: 15000}
  continuation: {bytes: 2MiB, items: 250000, pages: 200}

# These are the names that a provider route sees.
rules:
  # A captured command's page must pass here, with Codex's header and a script's escapes.
  - tool: "{exec,wait,exec_command,write_stdin,shell,shell_command,local_shell}"
    initial: {bytes: 30KiB}
  # An edit's result is read in order, and a sub-agent's report has been condensed once already.
  - tool: "{apply_patch,wait_agent}"
    view: head
    initial: {bytes: 30KiB}

# At a provider route, parallel calls share this.
turn: {bytes: 256KiB}

context:
  reserve_percent: 16.5
  warning: {at: 40, scale: 0.75}
  high: {at: 65, scale: 0.5}
  critical: {at: 80, scale: 0.25}
