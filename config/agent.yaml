# For any agent and any tool. `--policy builtin:agent` names this policy.
kind: fak/tool-result-budget
version: 1.0.0
name: agent
mode: enforce

default:
  view: overview
  # An overview shortens items to show more of them, so bytes are what should bound a page. A list of
  # short items that fits in them passes whole.
  initial: {bytes: 16KiB, items: 2000}
  # Paging may use four fifths of this. The rest is kept for queries: 40 answers, or 25 full pages.
  continuation: {bytes: 2MiB, items: 250000, pages: 200}

# At a provider route, parallel calls share this: eight full pages, or smaller pages for more calls.
turn: {bytes: 128KiB}
