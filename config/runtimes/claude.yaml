# For Claude Code. `weir init claude` uses this policy, and `--policy builtin:claude` names it.
kind: fak/tool-result-budget
version: 1.0.0
name: claude
mode: enforce

default:
  view: overview
  # Claude Code keeps 10,000 characters of a failed command's output, with its own line on the exit code.
  initial: {bytes: 9600, items: 2000}
  continuation: {bytes: 2MiB, items: 250000, pages: 200}

rules:
  # An edit matches exact text, so a file is read as it is. Claude Code stops a read at about 100 kB.
  - tool: "{Read,NotebookRead,Edit,MultiEdit,Write,NotebookEdit,Skill}"
    view: head
    initial: {bytes: 128KiB}
  # A sub-agent's report has been condensed once already.
  - tool: "{Agent,Task}"
    view: head
    initial: {bytes: 24KiB}

# At a provider route, parallel calls share this. It has room for two of the largest file reads.
turn: {bytes: 256KiB}

context:
  reserve_percent: 16.5
  warning: {at: 40, scale: 0.75}
  high: {at: 65, scale: 0.5}
  critical: {at: 80, scale: 0.25}
