# Context windows in tokens, as the providers serve them; a runtime may compact far sooner.
# The first match counts, and a config's `models` come before these. Any other model is unknown.
models:
  - {match: "*claude-{fable,mythos,opus,sonnet,haiku}-5*", window: 1000000}
  - {match: "*claude-{opus-4[-.][678],sonnet-4[-.]6}*", window: 1000000}
  - {match: "*claude-{3,opus-4,sonnet-4,haiku-4}*", window: 200000}

  - {match: "{gpt-6,gpt-6.[12]}-{astra,sol,terra,luna}*", window: 1050000}
  # The most that Codex allows it.
  - {match: "gpt-6.3-astra*", window: 872000}
  - {match: "gpt-daybreak-blue-latest", window: 1050000}
  - {match: "gpt-daybreak-red-latest", window: 400000}
  - {match: "gpt-5*-chat*", window: 128000}
  - {match: "gpt-5.3-codex-spark*", window: 128000}
  - {match: "gpt-5.4-{mini,nano}*", window: 400000}
  - {match: "{gpt-5.[45]*,gpt-5.6,gpt-5.6-sol*,gpt-5.6-terra*,gpt-5.6-luna*}", window: 1050000}
  - {match: "{gpt-5,gpt-5-*,gpt-5.[123]*}", window: 400000}
  - {match: "gpt-4.1*", window: 1047576}
  - {match: "gpt-4{o,-turbo}*", window: 128000}
  - {match: "{chatgpt-4o-latest,gpt-audio*,gpt-4-*-preview}", window: 128000}
  - {match: "gpt-4-32k*", window: 32768}
  - {match: "{gpt-4,gpt-4-0314,gpt-4-0613,computer-use-preview*}", window: 8192}
  - {match: "{gpt-3.5-turbo,gpt-3.5-turbo-0125,gpt-3.5-turbo-1106,gpt-3.5-turbo-16k*}", window: 16385}
  - {match: "gpt-oss-*", window: 131072}
  - {match: "o1-{mini,preview}*", window: 128000}
  - {match: "{o[134],o[134]-*,codex-mini*}", window: 200000}

  - {match: "gemini-{2.[05],3,3.?}-{flash,flash-lite,pro}", window: 1048576}
  - {match: "gemini-{2.[05],3,3.?}-{flash,flash-lite,pro}-{00?,preview,preview-[0-9c]*}", window: 1048576}
  - {match: "gemini-4-{argon,carbon,hydrogen,neon}*", window: 1048576}
  - {match: "gemini-helium*", window: 1048576}
  - {match: "gemini-{flash,flash-lite,pro}-latest", window: 1048576}
  - {match: "gemini-2.5-flash-image*", window: 32768}
  - {match: "{gemini-3.1-flash-image,nano-banana-pro-preview}", window: 131072}
  - {match: "{gemini-3-pro-image,gemini-3.1-flash-lite-image}", window: 65536}
  - {match: "gemma-4-{26b,31b}*", window: 262144}

  # Bedrock's ids. The entries above also match its ids for those models.
  - {match: "amazon.nova-{premier,2-lite,2-pro}-*", window: 1000000}
  - {match: "amazon.nova-{pro,lite}-v1*", window: 300000}
  - {match: "amazon.nova-micro-v1*", window: 128000}
  - {match: "meta.llama3-[123]-*", window: 128000}
