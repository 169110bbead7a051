"""A stdio MCP server with no tools, which starts about as fast as Python can."""

import json
import sys

for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        results = {
            "initialize": {
                "protocolVersion": message.get("params", {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "tiny", "version": "1.0.0"},
            },
            "tools/list": {"tools": []},
        }
        reply = (
            {"result": results[message["method"]]}
            if message["method"] in results
            else {"error": {"code": -32601, "message": "Method not found"}}
        )
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
