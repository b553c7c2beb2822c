// The options and filters, to and from a request's fields.

import { byId, el, fill } from "./dom.js";

const ENGINE = "search_engine";
const form = byId("ask");
const filters = byId("filters");

/** The controls that the current tab sends. Those of other tabs are disabled. */
const controls = (root) => [...root.querySelectorAll("[name]:enabled")];

function valueOf(control) {
  if (control.type === "checkbox") return control.checked || "";
  if (control.type === "number") return control.value && control.valueAsNumber;
  return control.value.trim();
}

function write(control, value) {
  if (control.type === "checkbox") control.checked = Boolean(value);
  else if (control.options && value === undefined) control.selectedIndex = 0;
  else control.value = value ?? "";
}

/** Only what was set, so that the gateway's defaults hold and the `curl` text stays short. */
export function readOptions(root = form) {
  const options = {};
  for (const control of controls(root).filter((each) => valueOf(each) !== "")) {
    if (control.name === ENGINE) (options[ENGINE] ??= []).push(control.value);
    else options[control.name] = valueOf(control);
  }
  return options;
}

export function writeOptions(options, root = form) {
  for (const control of controls(root)) {
    const value = options[control.name];
    write(control, control.name === ENGINE ? value?.includes(control.value) : value);
  }
  countFilters();
}

function countFilters() {
  const set = Object.keys(readOptions(filters)).length;
  fill(byId("filter-count"), set > 0 && [set, el("span.unseen", " set")]);
}

export function showOptionsOf(mode) {
  for (const group of form.querySelectorAll("[data-modes]")) {
    group.hidden = !group.dataset.modes.split(" ").includes(mode);
    (group.control ?? group).disabled = group.hidden;
  }
  countFilters();
}

export function showFilters(open = true) {
  filters.hidden = !open;
  byId("show-filters").setAttribute("aria-expanded", open);
}

/** A box to tick for each engine. The boxes are kept from one call to the next. */
export function offerEngines(engines) {
  const choices = byId("engine-choices");
  const choice = ({ name, title }) =>
    [...choices.children].find((label) => label.control.value === name) ??
    el("label", el("input", { type: "checkbox", name: ENGINE, value: name }), title);
  fill(choices, engines.map(choice));
  countFilters();
}

export function setUpForm() {
  byId("show-filters").addEventListener("click", () => showFilters(filters.hidden));
  byId("clear-filters").addEventListener("click", () => writeOptions({}, filters));
  filters.addEventListener("input", countFilters);
  // The browser cannot point at a bad value that is folded away.
  filters.addEventListener("invalid", () => showFilters(), true);
}
