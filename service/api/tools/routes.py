"""The tools over plain HTTP, for agents that do their own function calling."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from service.api.operations import Operation, respond
from service.api.reading import json_object
from service.api.streaming import WhileConnected
from service.api.tools.catalogue import TOOLS, Tool
from service.api.tools.models import ToolReply, ToolsReply


async def definitions(request: Request) -> Response:
    """Gives MCP's four tools as function definitions, in OpenAI's and Anthropic's shapes."""
    named = [({"name": t.name, "description": t.description}, t.schema) for t in TOOLS]
    reply = ToolsReply(
        openai=[{"type": "function", "function": {**n, "parameters": s}} for n, s in named],
        anthropic=[{**n, "input_schema": s} for n, s in named],
    )
    return respond(reply)


async def _run(tool: Tool, request: Request) -> Response:
    return respond(await tool.run(json_object(request.state.body), request.state))


def _operation(tool: Tool) -> Operation:
    async def run(request: Request) -> Response:
        """Runs a model's call: the body is its arguments, and the reply is what to show it."""
        return WhileConnected(partial(_run, tool, request))

    fields = tool.arguments.model_fields.items()
    return Operation(
        f"tool_{tool.name}",
        f"/tools/{tool.name}",
        run,
        f"{tool.title}, as a tool",
        ("POST",),
        tool.arguments,
        {name: f.examples[0] for name, f in fields if f.is_required() and f.examples},
        ToolReply,
        failures=() if tool.name == "fetch" else (502, 503, 504),
    )


TOOL_OPERATIONS = [
    Operation("tools", "/tools", definitions, "List the tools for models", reply=ToolsReply),
    *map(_operation, TOOLS),
]
