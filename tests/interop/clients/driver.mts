// Lets a test steer an SDK's client, one JSON line each way. `driver.py` is its twin.

import { createInterface } from "node:readline";

type Options = { stateless: boolean } & (
  | { transport: "stdio"; target: [string, ...string[]] }
  | { transport: "http" | "sse"; target: string }
);

type Call = { name: string; arguments: Record<string, unknown> };
type OnProgress = (update: { progress: number }) => void;

export const options: Options = JSON.parse(process.argv[2]);
export const identity = { name: "interop", version: "1.0.0" };
export const capabilities = { sampling: {}, elicitation: {} };

export const sampled = {
  role: "assistant",
  content: { type: "text", text: "a sampled answer" },
  model: "none",
} as const;

export const elicited = { action: "accept", content: { answer: "an elicited answer" } } as const;

export async function drive(
  protocol: string | undefined,
  listTools: () => Promise<unknown>,
  callTool: (call: Call, onprogress: OnProgress) => Promise<unknown>,
): Promise<void> {
  say({ result: protocol });
  for await (const line of createInterface({ input: process.stdin })) {
    const order = JSON.parse(line);
    try {
      const result = order.tool
        ? await callTool({ name: order.tool, arguments: order.arguments }, say)
        : await listTools();
      say({ result });
    } catch (error) {
      say({ error: String(error) });
    }
  }
}

function say(message: object): void {
  console.log(JSON.stringify(message));
}
