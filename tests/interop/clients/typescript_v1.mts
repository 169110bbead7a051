// The client of npm's `@modelcontextprotocol/sdk` 1.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { capabilities, drive, elicited, identity, options, sampled } from "./driver.mts";

function open(): Transport {
  if (options.transport === "stdio") {
    const [command, ...args] = options.target;
    return new StdioClientTransport({ command, args });
  }
  const url = new URL(options.target);
  return options.transport === "sse"
    ? new SSEClientTransport(url)
    : new StreamableHTTPClientTransport(url);
}

// This client tells only its transport which revision was agreed.
let protocol: string | undefined;
const transport = open();
const setProtocolVersion = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (version: string): void => {
  protocol = version;
  setProtocolVersion?.(version);
};

const client = new Client(identity, { capabilities });
client.setRequestHandler(CreateMessageRequestSchema, () => sampled);
client.setRequestHandler(ElicitRequestSchema, () => elicited);
await client.connect(transport);
await drive(
  protocol,
  () => client.listTools(),
  (call, onprogress) => client.callTool(call, undefined, { onprogress }),
);
await client.close();
