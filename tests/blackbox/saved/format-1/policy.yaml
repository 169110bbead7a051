kind: fak/tool-result-budget
version: 1.0.0
name: saved
mode: enforce
default:
  initial: {bytes: 1KiB, items: 10}
  continuation: {bytes: 64KiB, items: 1000, pages: 5}
delegation: {enabled: true}
exemptions:
  - {tool: default, session: audit, calls: 2, reason: an audit, owner: platform, expires: 2999-01-01}
