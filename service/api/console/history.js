// What was asked, kept in this browser alone. Replies are not kept.

import { button, dialog, el, fill } from "./dom.js";
import { stored } from "./storage.js";
import { count, phrase } from "./words.js";

const LIMIT = 50;
const saved = stored("localStorage", "sluice.history");

function entries() {
  const all = saved.get();
  return Array.isArray(all) ? all.filter((entry) => entry?.mode && entry.options) : [];
}

const identity = ({ mode, text, options }) => JSON.stringify([mode, text, options]);
const without = (entry) => entries().filter((other) => identity(other) !== identity(entry));

export function remember(entry) {
  saved.set([{ ...entry, at: Date.now() }, ...without(entry)].slice(0, LIMIT));
}

function describe({ mode, options, at }) {
  const when = new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const set = Object.keys(options).length;
  return [phrase(mode), set && count(set, "option"), when].filter(Boolean).join(" · ");
}

export function openHistory(repeat) {
  const body = el("div.stack");
  const node = dialog("History", body);

  function keep(kept) {
    saved.set(kept);
    render();
    body.parentElement.focus();
  }

  function row(entry) {
    const label = [el("span", { dir: "auto" }, entry.text), el("small", describe(entry))];
    const again = () => {
      node.close();
      repeat(entry);
    };
    const remove = { class: "quiet", "aria-label": `Remove ${entry.text}` };
    return el(
      "li",
      button(label, again, { class: "quiet entry" }),
      button("Remove", () => keep(without(entry)), remove),
    );
  }

  function render() {
    if (!entries().length) {
      return fill(body, el("p.muted", "Nothing yet. What you ask is listed here, to run again."));
    }
    const note = el("span.muted", `The last ${LIMIT} are kept, in this browser only.`);
    fill(
      body,
      el("ul.history", entries().map(row)),
      el(
        "div.row.apart",
        note,
        button("Clear history", () => keep([])),
      ),
    );
  }

  render();
}
