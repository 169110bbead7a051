# For Gemini CLI. `weir init gemini` uses this policy, and `--policy builtin:gemini` names it.
kind: fak/tool-result-budget
version: 1.0.0
name: gemini
mode: enforce

default:
  view: overview
  # Gemini CLI keeps 40,000 characters of a command's output or of an MCP result.
  initial: {bytes: 16KiB, items: 2000}
  continuation: {bytes: 2MiB, items: 250000, pages: 200}

rules:
  # An edit matches exact text, so a file is read as it is. Gemini CLI stops any result at 64 KiB.
  - tool: "{read_file,read_many_files,replace,write_file,activate_skill}"
    view: head
    initial: {bytes: 128KiB}
  # The same goes for a file that an MCP server reads, as far as Gemini CLI keeps it.
  - tool: "{read_text_file,mcp_*_read_file,mcp_*_read_text_file}"
    view: head
    initial: {bytes: 36KiB}
  # A sub-agent's report has been condensed once already.
  - tool: invoke_agent
    view: head
    initial: {bytes: 36KiB}

# At a provider route, parallel calls share this. It has room for two of the largest file reads.
turn: {bytes: 256KiB}

context:
  reserve_percent: 16.5
  warning: {at: 40, scale: 0.75}
  high: {at: 65, scale: 0.5}
  critical: {at: 80, scale: 0.25}
