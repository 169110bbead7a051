# Context windows in tokens. The first match counts, and a config's `models` come before these.
models:
  - {match: "*claude-{opus,sonnet}-4[-.]{6,7,8}*", window: 1000000}
  - {match: "*claude-*", window: 200000}
  - {match: "gpt-5*-chat*", window: 128000}
  - {match: "gpt-5*", window: 400000}
  - {match: "gpt-4.1*", window: 1047576}
  - {match: "gpt-4{o,-turbo}*", window: 128000}
  - {match: "o[134]*", window: 200000}
  - {match: "gemini-{2,3}*", window: 1048576}
