// Written by `weir init opencode`, and removed by `weir init opencode --undo`.
// It hands each tool's output to Weir, and leaves the output as it is if Weir is gone or fails.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { fileURLToPath } from "node:url";

const [PROGRAM, ...ARGUMENTS]: [string, ...string[]] = ["weir", "hook", "opencode"];

/** Bash and zsh start again under Weir when they read this file. */
const START_UP = fileURLToPath(new URL("../weir/.zshenv", import.meta.url));

/** In place of fish, nu or no shell at all, OpenCode runs bash or zsh. */
const READS_START_UP = new Set(["bash", "zsh", "fish", "nu", ""]);

/** An edit matches exact text, and a skill's instructions must be whole. */
const EXACT = new Set(["read", "edit", "write", "apply_patch", "skill"]);

/** OpenCode's limit on an output's bytes. As a limit on lines, it cuts no page of short lines. */
const MAX_LINES = 51_200;

/** Marks the settings with the copy of this plugin that loaded last, so a project's copy wins. */
const OWNER = Symbol.for("weir.plugin");

type Part = { type: string; text?: string; synthetic?: boolean };
type CallId = { sessionID?: string; callID?: string };
type Call = CallId & { tool: string; args: unknown };
type Env = Record<string, string | undefined>;
type Metadata = { exit?: number | null; truncated?: boolean; outputPath?: string };
type ToolResult = { output: string; metadata?: Metadata };
type McpResult = { content: Part[] };
type Rules = Record<string, string>;
type Config = {
  [OWNER]?: object;
  shell?: string;
  permission?: Record<string, string | Rules>;
  mcp?: Record<string, { command?: string[] }>;
  tool_output?: { max_lines?: number };
};

/** What Weir prints in answer to `event`. */
function send(event: object): Promise<string> {
  return new Promise((resolve) => {
    const options = { maxBuffer: Number.POSITIVE_INFINITY, timeout: 60_000 };
    const weir = execFile(PROGRAM, ARGUMENTS, options, (error, page) => resolve(error ? "" : page));
    weir.stdin?.on("error", () => {}).end(JSON.stringify(event, wellFormed));
  });
}

/** OpenCode may cut a text inside a surrogate pair. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? Buffer.from(value).toString() : value;
}

function text(parts: Part[]): string {
  const texts = parts.filter((part) => part.type === "text" && !part.synthetic);
  return texts.map((part) => part.text).join("\n\n");
}

/** How the names of tools start, for each server whose results `weir mcp` holds already. */
function wrappedPrefixes(config: Config): string[] {
  return Object.entries(config.mcp ?? {})
    .filter(([, { command }]) => command?.includes(PROGRAM) && command.includes("mcp"))
    .map(([name]) => `${name.replace(/[^\w-]/g, "_")}_`);
}

/** The last rule that matches wins, so Weir's goes after the catch-all and before the user's others. */
function allowRead(config: Config): void {
  const { "*": all, bash = {} } = config.permission ?? {};
  if (bash === "deny" || (all === "deny" && !config.permission?.bash)) return;
  const rules = Object.entries(typeof bash === "string" ? { "*": bash } : bash);
  rules.splice(rules.findIndex(([pattern]) => pattern === "*") + 1, 0, ["weir read *", "allow"]);
  config.permission = { ...config.permission, bash: Object.fromEntries(rules) };
}

function canWrapShell(config: Config): boolean {
  const shell = basename(config.shell || process.env.SHELL || "");
  return READS_START_UP.has(shell) && existsSync(PROGRAM) && existsSync(START_UP);
}

function startUpVariables(env: Env, session?: string): Env {
  return {
    WEIR_PLUGIN_SESSION: session,
    WEIR_PLUGIN_BASH_ENV: env.BASH_ENV ?? "",
    WEIR_PLUGIN_ZDOTDIR: env.ZDOTDIR ?? "",
    // Bash expands this as it would text in double quotes.
    BASH_ENV: START_UP.replace(/[\\$`"]/g, "\\$&"),
    ZDOTDIR: dirname(START_UP),
  };
}

export const Weir = async () => {
  let settings: Config = {};
  /** The calls whose shell runs under Weir. A terminal's shell and the user's own commands do not. */
  const wrapped = new Set<string>();
  const key = (call: CallId): string => `${call.sessionID} ${call.callID}`;
  const hooks = {
    async config(config: Config): Promise<void> {
      config.tool_output = { max_lines: MAX_LINES, ...config.tool_output };
      allowRead(config);
      config[OWNER] = hooks;
      settings = config;
    },

    async "chat.message"(input: { sessionID: string }, message: { parts: Part[] }): Promise<void> {
      if (settings[OWNER] !== hooks) return;
      await send({ event: "request", session: input.sessionID, text: text(message.parts) });
    },

    async "tool.execute.before"(call: Call): Promise<void> {
      if (settings[OWNER] === hooks && call.tool === "bash" && canWrapShell(settings)) {
        wrapped.add(key(call));
      }
    },

    async "shell.env"(call: CallId, { env }: { env: Env }): Promise<void> {
      if (!wrapped.has(key(call))) return;
      Object.assign(env, startUpVariables({ ...process.env, ...env }, call.sessionID));
    },

    async "tool.execute.after"(call: Call, result?: ToolResult | McpResult): Promise<void> {
      if (settings[OWNER] !== hooks || !result || EXACT.has(call.tool)) return;
      const event = { event: "result", session: call.sessionID, tool: call.tool, args: call.args };
      if (!("content" in result)) {
        const { exit, truncated, outputPath } = result.metadata ?? {};
        const saved = truncated ? outputPath : undefined;
        if (!wrapped.delete(key(call))) {
          const page = await send({ ...event, output: result.output, exit, saved });
          result.output = page || result.output;
        }
        // OpenCode tells the model no exit code, and a page may not show how its command ended.
        if (exit && /\[weir: |"_weir":/.test(result.output)) {
          result.output = `${result.output.trimEnd()}\nExit code: ${exit}`;
        }
      } else if (!wrappedPrefixes(settings).some((prefix) => call.tool.startsWith(prefix))) {
        const page = await send({ ...event, output: text(result.content) });
        const others = result.content.filter((part) => part.type !== "text");
        if (page) result.content = [{ type: "text", text: page }, ...others];
      }
    },
  };
  return hooks;
};
