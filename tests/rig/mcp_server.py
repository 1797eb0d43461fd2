"""An MCP server on standard input and output, whose tools and instructions all bear its name."""

import json
import sys

TOOLS = ("find", "count", "list", "show", "export", "compare")


def tool(server, name):
    about = f"Use this to {name} the records that the {server} service holds for a team. "
    query = {"type": "string", "description": f"Words that each {server} record must hold."}
    schema = {"type": "object", "properties": {"query": query}}
    reads = {"readOnlyHint": True}
    return {"name": name, "description": about * 12, "inputSchema": schema, "annotations": reads}


def answer(server, method, params):
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": server, "version": "1"},
            "instructions": f"Ask the {server} service before you guess what its records say. " * 8,
        }
    if method == "tools/list":
        return {"tools": [tool(server, name) for name in TOOLS]}
    return {"content": [{"type": "text", "text": "3 records"}]} if method == "tools/call" else None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(sys.argv[1], request["method"], request.get("params"))
            unknown = {"error": {"code": -32601, "message": "no such method"}}
            reply = {"result": result} if result else unknown
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
