"""Each tool: what a model is told about it, and the gateway's call that it stands for."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import NullableSchema
from starlette.datastructures import State

from service.api.tools import output
from service.api.tools.models import (
    AnswerArguments,
    ContextArguments,
    FetchArguments,
    SearchArguments,
    ToolReply,
)
from service.models.answer import AnswerRequest
from service.models.base import Input
from service.models.context import ContextRequest
from service.models.fetch import FetchRequest
from service.models.parsing import parse
from service.models.search import SearchRequest

_PART_CHARS = 10_000  # about 2,500 tokens of English
_ANSWER_SECONDS = 55  # MCP clients commonly wait 60


class _Plain(GenerateJsonSchema):
    """One type for each argument: small models, and some vendors, stumble over `anyOf`."""

    def nullable_schema(self, schema: NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    arguments: type[Input]
    # Takes the fields, and a state that holds `gateway` and `caller`.
    _run: Callable[[dict[str, Any], State], Awaitable[ToolReply]]

    @cached_property
    def schema(self) -> dict[str, Any]:
        whole = self.arguments.model_json_schema(schema_generator=_Plain)
        unsaid = ("title", "examples", "minLength", "maxLength")
        properties = {
            name: {k: v for k, v in field.items() if k not in unsaid and v is not None}
            for name, field in whole["properties"].items()
        }
        return {"type": "object", "properties": properties, "required": whole["required"]}

    async def run(self, values: dict[str, Any], state: State) -> ToolReply:
        """An engine's or a page's failure is a reply. Bad arguments and limits raise `Refused`."""
        return await self._run(parse(self.arguments, values).model_dump(), state)


async def _search(fields: dict[str, Any], state: State) -> ToolReply:
    state.asked = parse(SearchRequest, fields)
    return output.search(await state.gateway.search(state.asked, state.caller))


async def _fetch(fields: dict[str, Any], state: State) -> ToolReply:
    state.asked = parse(FetchRequest, fields | {"max_chars": _PART_CHARS})
    return output.fetch(await state.gateway.fetch(state.asked, state.caller))


async def _context(fields: dict[str, Any], state: State) -> ToolReply:
    state.asked = parse(ContextRequest, fields)
    return output.context(await state.gateway.context(state.asked, state.caller))


async def _answer(fields: dict[str, Any], state: State) -> ToolReply:
    state.asked = parse(AnswerRequest, fields | {"follow_ups": False, "timeout": _ANSWER_SECONDS})
    return output.answer(await state.gateway.answer(state.asked, state.caller))


TOOLS = (
    Tool(
        "search",
        "Search the web",
        "Search the web for a list of pages: title, URL, date and a short snippet. Use it to find "
        "a site or to see what exists. To learn facts, `context` is better than this and `fetch`.",
        SearchArguments,
        _search,
    ),
    Tool(
        "fetch",
        "Read a page",
        "Read one URL: the main text of a page or PDF as Markdown, or an image. A long text comes "
        "in parts, and each says how to get the next.",
        FetchArguments,
        _fetch,
    ),
    Tool(
        "context",
        "Find cited passages",
        "Search the web, read the best pages, and return only the passages on a question, word for "
        "word, under numbered sources. Start here for facts that are recent or that you are unsure "
        "of, and cite the URLs.",
        ContextArguments,
        _context,
    ),
    Tool(
        "answer",
        "Answer from the web",
        "Get a short answer from the web, with citations checked against the sources. It is slower "
        "than `context`: use it when you need the conclusion and not the evidence.",
        AnswerArguments,
        _answer,
    ),
)
