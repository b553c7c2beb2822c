"""The OpenAPI document, written from the operations and their models."""

import inspect
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from service.api.errors import PROBLEM_TYPE
from service.api.operations import Operation
from service.models.status import Problem
from service.outbound import VERSION

Json = dict[str, Any]

_ABOUT = """A stateless web-search gateway for AI agents.

In requests, `null` and `""` mean "not set". In replies, engine names, statuses and codes are open
strings: expect new ones. Each warning starts with a stable code and a colon."""
_PROBLEMS = {
    400: "The body or the query string is not valid JSON or UTF-8.",
    401: "The API key is missing or not valid.",
    403: "This key may not use that engine.",
    404: "There is nothing by that name.",
    408: "The body did not arrive in time.",
    413: "The body is larger than 2 MB.",
    422: "A field is unknown or has a bad value; `detail` names it.",
    429: "The key's rate limit or spend cap is reached; see `Retry-After`.",
    503: "The replica has too many requests in flight; see `Retry-After`.",
}
_FAILURES = {
    502: "No engine could answer. The body is the usual reply, with `error` set.",
    503: "The engines' pace leaves no time, with the usual reply; or the replica is overloaded.",
    504: "The time ran out. The body is the usual reply, with `error` set.",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


def _ref(model: type[BaseModel]) -> Json:
    return {"$ref": f"#/components/schemas/{model.__name__}"}


def _refusals(operation: Operation) -> Iterator[int]:
    if not operation.public:
        yield from (401, 408, 413, 429, 503)
    if operation.request:
        yield from (400, 403, 422)
    if "{" in operation.path:
        yield 404


def _responses(operation: Operation) -> Json:
    content: Json = {kind: {"schema": {"type": "string"}} for kind in operation.other_types}
    if operation.reply:
        content = {"application/json": {"schema": _ref(operation.reply)}, **content}
    found: dict[int, Json] = {200: {"description": "Done.", "content": content}}
    if not content:
        found = {204: {"description": "Done."}}
    for status in _refusals(operation):
        problem = {PROBLEM_TYPE: {"schema": _ref(Problem)}}
        found[status] = {"description": _PROBLEMS[status], "content": problem}
    for status in operation.failures:
        assert operation.reply
        also = found.get(status, {}).get("content", {})
        # Client generators read only a status's first media type, so it must cover both bodies.
        schema = (
            {"anyOf": [_ref(operation.reply), _ref(Problem)]} if also else _ref(operation.reply)
        )
        description = "It is draining." if operation.public else _FAILURES[status]
        content = {"application/json": {"schema": schema}, **also}
        found[status] = {"description": description, "content": content}
    for status in found.keys() & ({429, 503} if not operation.public else set()):
        found[status]["headers"] = _RETRY_AFTER
    return {str(status): found[status] for status in sorted(found)}


def _query_parameters(schema: Json) -> Iterator[Json]:
    """Each field that a query string can carry, in its plainest type. Lists repeat the name."""
    for name, field in schema["properties"].items():
        forms = [form for form in field.get("anyOf", [field]) if form.get("type") != "null"]
        form = next((form for form in forms if form.get("type") == "array"), forms[0])
        if "$ref" in form.get("items", form) or form.get("type") == "object":
            continue
        yield {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "description": field["description"],
            "schema": {
                k: v for k, v in (field | form).items() if k not in ("anyOf", "description")
            },
        }


def _method(operation: Operation, method: str, schemas: Json) -> Json:
    twin = method == "GET" and "POST" in operation.methods
    described: Json = {
        "operationId": f"{operation.id}_get" if twin else operation.id,
        "summary": operation.summary + (", by query string" if twin else ""),
        "description": inspect.getdoc(operation.handler) or operation.summary + ".",
        "responses": _responses(operation),
    }
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", operation.path)
    ]
    if operation.request and method == "GET":
        parameters += _query_parameters(schemas[operation.request.__name__])
    elif operation.request:
        media: Json = {"schema": _ref(operation.request)}
        media |= {"example": operation.example} if operation.example else {}
        described["requestBody"] = {"required": True, "content": {"application/json": media}}
    if parameters:
        described["parameters"] = parameters
    if operation.public:
        described["security"] = []
    return described


def _schemas(operations: Sequence[Operation]) -> Json:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(Problem, "serialization")]
    models += [(each.request, "validation") for each in operations if each.request]
    models += [(each.reply, "serialization") for each in operations if each.reply]
    _, found = models_json_schema(models, ref_template="#/components/schemas/{model}")
    schemas: Json = found["$defs"]
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            # Titles only repeat the names, and make generators invent clashing class names.
            field.pop("title", None)
            if field.get("default", 0) is None:
                del field["default"]
    return schemas


def document(operations: Sequence[Operation]) -> Json:
    schemas = _schemas(operations)
    paths: dict[str, Json] = {}
    for operation in operations:
        for method in operation.methods:
            paths.setdefault(operation.path, {})[method.lower()] = _method(
                operation, method, schemas
            )
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Sluice",
            "version": VERSION,
            "description": _ABOUT,
            "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
        },
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
            },
        },
        # A gateway without keys takes anonymous calls.
        "security": [{"bearer": []}, {"apiKey": []}, {}],
    }
