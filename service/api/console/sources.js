// Numbered sources and their passages, which Context and Answer both show.

import { el, link } from "./dom.js";
import { heading } from "./parts.js";
import { count, number, phrase } from "./words.js";

export function sourceHeading({ id, kind, url, title, date_published: date }) {
  const [origin, name] = heading({ url, title, date }, kind === "snippet" && el("span", "Snippet"));
  origin.prepend(el("span.number", el("span.unseen", "Source "), id));
  return [origin, name];
}

export function quotation({ text, start, end }) {
  const place =
    start === null ? "From the engine's snippet" : `Characters ${number(start)} to ${number(end)}`;
  return el("figure", el("blockquote", { dir: "auto" }, text), el("figcaption", place));
}

export function unread(failed) {
  const item = ({ url, code, message }) =>
    el("li", link(url, url), el("small", `${phrase(code)} · ${message}`));
  return (
    failed.length > 0 &&
    el(
      "details.card",
      el("summary", `${count(failed.length, "page")} could not be read`),
      el("ul.reports", failed.map(item)),
    )
  );
}

/** A spreadsheet's row for a passage. */
export function passageRow({ id, title, url, date_published }, { text, start, end }) {
  return { source: id, title, url, date_published, passage: text, start, end };
}
