# For OpenCode. `weir init opencode` uses this policy, and `--policy builtin:opencode` names it.
kind: fak/tool-result-budget
version: 1.0.0
name: opencode
mode: enforce

default:
  view: overview
  # OpenCode keeps 51,200 bytes of an output. Weir's plugin lifts its other limit, of 2,000 lines.
  initial: {bytes: 16KiB, items: 2000}
  continuation: {bytes: 2MiB, items: 250000, pages: 200}

rules:
  # An edit matches exact text, so a file is read as it is. OpenCode stops a read at about 50 kB of the file.
  - tool: "{read,edit,write,apply_patch,skill}"
    view: head
    initial: {bytes: 128KiB}
  # The same goes for a file that an MCP server reads, as far as OpenCode keeps it.
  - tool: "*{read_file,read_text_file}"
    view: head
    initial: {bytes: 48KiB}
  # A sub-agent's report has been condensed once already.
  - tool: task
    view: head
    initial: {bytes: 40KiB}

# At a provider route, parallel calls share this. It has room for two of the largest file reads.
turn: {bytes: 256KiB}

context:
  reserve_percent: 16.5
  warning: {at: 40, scale: 0.75}
  high: {at: 65, scale: 0.5}
  critical: {at: 80, scale: 0.25}
