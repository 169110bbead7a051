kind: fak/tool-result-budget
version: 1.0.0
name: demo
mode: enforce
default:
  initial: {bytes: 1KiB, items: 3}
