kind: fak/tool-result-budget
version: 1.0.0
name: embedded
mode: enforce
default:
  initial: {bytes: 16KiB, items: 100}
  continuation: {bytes: 512KiB, items: 5000, pages: 50}
ceiling: {bytes: 4MiB}
media: {bytes: 5MiB}
