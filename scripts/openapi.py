"""Writes openapi/openapi.json."""

import json
from pathlib import Path

from service.api.openapi import document
from service.api.routes import OPERATIONS

PATH = Path(__file__).resolve().parents[1] / "openapi" / "openapi.json"


def text() -> str:
    return json.dumps(document(OPERATIONS), indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    PATH.write_text(text(), "utf-8")
