// The client of npm's `@modelcontextprotocol/client` 2.

import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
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

const client = new Client(identity, {
  capabilities,
  versionNegotiation: { mode: options.stateless ? "auto" : "legacy" },
});
client.setRequestHandler("sampling/createMessage", () => sampled);
client.setRequestHandler("elicitation/create", () => elicited);
await client.connect(open());
await drive(
  client.getNegotiatedProtocolVersion(),
  () => client.listTools(),
  (call, onprogress) => client.callTool(call, { onprogress }),
);
await client.close();
