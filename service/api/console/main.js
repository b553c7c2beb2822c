// Joins the box, the tabs and the header to the panels.

import { answer } from "./answer.js";
import { apiKey } from "./api.js";
import { context } from "./context.js";
import { byId, fill } from "./dom.js";
import { openEngines, refreshEngines } from "./engines.js";
import { fetchPages } from "./fetch.js";
import { readOptions, setUpForm, showFilters, showOptionsOf, writeOptions } from "./form.js";
import { openHistory, remember } from "./history.js";
import { askForKey } from "./key.js";
import { Panel } from "./panel.js";
import { search } from "./search.js";
import { markTab, setUpTabs } from "./tabs.js";

const box = byId("text");
const panels = new Map(
  [search, fetchPages, context, answer].map((mode) => [mode.name, new Panel(mode, ask)]),
);
let current = panels.get("search");
let setAside = "";

function select(name) {
  const panel = panels.get(name);
  // A question follows the reader from tab to tab. Addresses stay with Fetch.
  if ((panel.mode === fetchPages) !== (current.mode === fetchPages)) {
    [box.value, setAside] = [setAside, box.value];
  }
  current = panel;
  box.placeholder = panel.mode.placeholder;
  box.inputMode = panel.mode === fetchPages ? "url" : "text";
  box.setAttribute("aria-label", panel.mode.label);
  fill(byId("go"), panel.mode.verb);
  fill(byId("panels"), panel.node);
  markTab(name);
  showOptionsOf(name);
}

function submit() {
  box.value = box.value.trim();
  if (!byId("ask").reportValidity()) return false;
  const [text, options] = [box.value, readOptions()];
  // The filters fold away, or on a small screen they would hide the reply.
  if (byId("filters").contains(document.activeElement)) box.focus();
  showFilters(false);
  remember({ mode: current.mode.name, text, options });
  current.run(text, current.mode.request(text, options));
  return true;
}

/** Asks on the reader's behalf: from a chip, a card or the history. */
function ask(name, text, options) {
  select(name);
  box.value = text;
  if (options) writeOptions(options);
  if (submit()) current.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.isComposing) return;
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") current.stop();
  if (event.key === "/" && !event.target.matches("input, select, textarea")) {
    event.preventDefault();
    box.focus();
    box.select();
  }
}

setUpForm();
setUpTabs(select);
select("search");
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
byId("open-history").addEventListener("click", () => {
  openHistory(({ mode, text, options }) => ask(mode, text, options));
});
byId("open-engines").addEventListener("click", openEngines);
byId("open-key").addEventListener("click", askForKey);
byId("open-key").hidden = !apiKey.get();
addEventListener("keydown", onKey);
addEventListener("keychange", () => refreshEngines().catch(() => {}));
refreshEngines().catch((failure) => failure.code === "unauthorized" && askForKey());
