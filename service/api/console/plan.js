// A research plan, to edit and then approve. Nothing is searched until then.

import { button, el, fill } from "./dom.js";

const MOST_QUERIES = 8;

export function planEditor(queries, approve) {
  const list = el("ol.stack");
  const inputs = () => [...list.querySelectorAll("input")];

  function renumber() {
    inputs().forEach((input, index, all) => {
      input.setAttribute("aria-label", `Search ${index + 1}`);
      input.nextSibling.setAttribute("aria-label", `Remove search ${index + 1}`);
      input.nextSibling.disabled = all.length === 1;
    });
    add.disabled = inputs().length >= MOST_QUERIES;
  }

  function row(value) {
    const remove = () => {
      const neighbour = item.nextSibling ?? item.previousSibling;
      item.remove();
      neighbour.firstChild.focus();
      renumber();
    };
    const input = el("input", { value, dir: "auto", maxlength: 2000 });
    const item = el("li", input, button("Remove", remove, { class: "quiet" }));
    return item;
  }

  function onsubmit(event) {
    event.preventDefault();
    const edited = inputs()
      .map((input) => input.value.trim())
      .filter(Boolean);
    if (edited.length) return approve(edited);
    const [first] = inputs();
    first.setCustomValidity("Write at least one search.");
    first.reportValidity();
    first.addEventListener("input", () => first.setCustomValidity(""), { once: true });
  }

  const add = button("Add a search", () => {
    list.append(row(""));
    inputs().at(-1).focus();
    renumber();
  });
  fill(list, queries.map(row));
  renumber();
  return el(
    "form.card.stack.plan",
    { onsubmit, novalidate: true, "aria-label": "Research plan" },
    el(
      "p.muted",
      "Nothing has been searched yet. Change these searches as you like, then approve.",
    ),
    list,
    el("div.row.apart", add, el("button.primary", "Approve and research")),
  );
}
