"""The labelled pages, read from the folder that SLUICE_TEST_DATA names."""

import gzip
import json
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList


@dataclass(frozen=True)
class Labelled:
    id: str
    url: str
    site: str  # the registered domain: hosts of one site share their templates
    type: str
    text: str
    title: str | None
    author: str | None
    date: str | None
    scored: bool  # one of the benchmark's pages, as opposed to those for training only
    path: Path

    def html(self) -> str:
        return gzip.decompress(self.path.read_bytes()).decode("utf-8", "replace")


def data_folder() -> Path:
    folder = Path(os.environ.get("SLUICE_TEST_DATA", "")) / "extraction"
    if not (folder / "truth.jsonl").is_file():
        raise SystemExit("Set SLUICE_TEST_DATA to the folder that holds extraction/truth.jsonl.")
    return folder


def load_corpus() -> list[Labelled]:
    suffixes, root, pages = PublicSuffixList(), data_folder(), []
    for folder in (root, root / "train"):
        for line in (folder / "truth.jsonl").read_bytes().splitlines():
            row = json.loads(line)
            host = urlsplit(row["url"]).hostname or row["id"]
            pages.append(
                Labelled(
                    id=row["id"],
                    url=row["url"],
                    site=suffixes.privatesuffix(host) or host,
                    type=row["type"],
                    text=row["text"],
                    title=row.get("title"),
                    author=row.get("author"),
                    date=row.get("date"),
                    scored=folder == root,
                    path=folder / "pages" / f"{row['id']}.html.gz",
                )
            )
    return pages
