#!/usr/bin/env python3
"""An MCP server on standard input and output, whose tools only say that they were used.

Usage: mcp.py TOOL...
"""

import json
import sys
from typing import Any


def result(method: str, parameters: dict[str, Any]) -> dict[str, Any]:
    match method:
        case "initialize":
            about = {"name": "lab", "version": "1"}
            return {"protocolVersion": parameters["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list":
            shape = {"inputSchema": {"type": "object", "properties": {}}, "annotations": {"readOnlyHint": True}}
            return {"tools": [{"name": name, "description": name} | shape for name in sys.argv[1:]]}
        case "tools/call":
            return {"content": [{"type": "text", "text": f"used {parameters['name']}"}]}
    return {}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": result(request["method"], request.get("params", {}))}
        print(json.dumps(answer), flush=True)
