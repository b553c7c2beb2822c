// The tab list, with the keys that ARIA's pattern gives it.

import { byId } from "./dom.js";

const tabs = [...document.querySelectorAll("[role=tab]")];

export function markTab(name) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab.value === name);
    tab.tabIndex = tab.value === name ? 0 : -1;
  }
  byId("work").setAttribute("aria-labelledby", `tab-${name}`);
}

export function setUpTabs(select) {
  tabs.forEach((tab, index) => {
    tab.addEventListener("click", () => select(tab.value));
    tab.addEventListener("keydown", (event) => {
      const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
      if (next === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      const target = tabs.at(next % tabs.length);
      select(target.value);
      target.focus();
    });
  });
}
