# A Weir policy. After an edit, run `weir policy check FILE`.
kind: fak/tool-result-budget
version: 1.0.0
name: my-agents

# `enforce` cuts results that are over their cap. `observe` only records what it would cut,
# and `off` only counts.
mode: enforce

default:
  # A first page is an overview of the whole result, aimed at what the agent is looking for.
  view: overview
  # The most that one page may hold. Items are the elements of a JSON result's main array.
  initial: {bytes: 16KiB, items: 100}
  # The most that an agent may read of one result after its first page.
  continuation: {bytes: 512KiB, items: 5000, pages: 50}

# Budgets for particular tools, by name or glob. `weir policy explain FILE TOOL` shows which applies.
rules:
#  - tool: "search_*"
#    initial: {items: 10}
#    items_at: /results     # where the items are, if Weir guesses wrongly
#  - tool: read_file
#    view: head             # overview, auto, head, tail or evidence

# Arguments that Weir may lower before the tool runs.
contracts:
#  - {tool: search_issues, argument: /limit, dimension: items, maximum: 10, safe_to_reduce: true}

# Tools whose results must arrive whole. One that is over the ceiling is withheld instead.
exemptions:
#  - tool: get_patch
#    reason: half a patch does not apply
#    owner: platform-team
#    expires: 2030-01-31

ceiling: {bytes: 4MiB}

# Images, audio and other binaries pass whole up to this size, per result.
media: {bytes: 5MiB}

# At a provider route, all new results of one request can share a cap.
# turn: {bytes: 128KiB}
