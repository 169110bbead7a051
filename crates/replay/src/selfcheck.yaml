kind: fak/tool-result-budget
version: 1.0.0
name: selfcheck
mode: enforce
default:
  initial: {bytes: 4KiB, items: 20}
contracts:
  - {tool: search, argument: /limit, dimension: items, minimum: 1, maximum: 10, safe_to_reduce: true}
exemptions:
  - {tool: live_export, reason: it shows a live exemption, owner: selfcheck, expires: 2999-12-31}
  - {tool: lapsed_export, reason: it shows a lapsed exemption, owner: selfcheck, expires: 2000-01-01}
