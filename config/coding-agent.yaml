# For the built-in tools of Claude Code and Codex, at the provider seam.
kind: fak/tool-result-budget
version: 1.0.0
name: coding-agent
mode: enforce

default:
  initial: {bytes: 24KiB, items: 200}
  continuation: {bytes: 1MiB, items: 10000, pages: 60}

rules:
  # An edit matches exact text, so a file is read as it is, JSON included. The runtimes stop a read at
  # about 100 kB themselves, and the cap is above that.
  - tool: "{Read,NotebookRead,read,read_file,read_text_file,read_many_files,view}"
    view: head
    initial: {bytes: 128KiB}
  - tool: "{Edit,MultiEdit,Write,NotebookEdit,edit,write,apply_patch,Skill}"
    view: head
    initial: {bytes: 64KiB}
  # Codex reads files through its shell as well. `auto` leaves source and diffs as an exact prefix, and
  # shows the evidence of a log. A page has to fit in the 40,000 bytes that Codex keeps of a command's
  # output, or Codex cuts the middle out of what `weir read` prints.
  - tool: "{Bash,BashOutput,TaskOutput,bash,shell,local_shell,shell_command,exec,exec_command,write_stdin,wait}"
    initial: {bytes: 36KiB, items: 5000}
  # A sub-agent's report has been condensed once already.
  - tool: "{Agent,Task,task,wait_agent}"
    view: head
    initial: {bytes: 40KiB}

context:
  reserve_percent: 16.5
  warning: {at: 40, scale: 0.75}
  high: {at: 65, scale: 0.5}
  critical: {at: 80, scale: 0.25}
