// What went wrong, and what to do about it.

import { button, el } from "./dom.js";
import { state } from "./parts.js";
import { phrase } from "./words.js";

const ADVICE = {
  unauthorized: ["A key is needed", "Ask whoever runs this gateway for a key, then try again."],
  unreachable: ["The gateway did not answer", "Check that Sluice is running, then try again."],
  cut_short: ["The reply was cut short", "Try again. If it recurs, look at any proxy in between."],
  bad_reply: ["The gateway did not answer", "Check Sluice and any proxy in front, then try again."],
  no_engine: ["No engine could answer", "Try again in a moment, or choose others under Filters."],
  rate_limited: ["Too many requests", "Wait a moment, then try again."],
  overloaded: ["The gateway is busy", "Wait a moment, then try again."],
  budget_spent: ["The budget is spent", "See this key's spending under Engines, or use another."],
  internal_error: ["Sluice failed", "Try again. If it recurs, tell whoever runs this gateway."],
};
const OTHERWISE = ["The request was refused", "Change the text or the filters, and send it again."];

/** The gateway's messages put names and values in backticks. */
const withCode = (message) =>
  message.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", part) : part));

export function failureCard({ code, message }, retry) {
  const [title, advice] = ADVICE[code] ?? OTHERWISE;
  const card = state(title, advice, el("p.cause", withCode(message)));
  if (code in ADVICE) card.append(button("Try again", retry));
  card.classList.add("failure");
  card.setAttribute("role", "alert");
  return card;
}

/** Each warning is a code, a colon and a sentence. */
export function warningList(warnings) {
  const item = (warning) => {
    const [, code, sentence] = /^(\w+): (.*)$/s.exec(warning) ?? [null, "note", warning];
    return el("li", el("strong", `${phrase(code)}. `), withCode(sentence));
  };
  return warnings.length > 0 && el("ul.notice", { "aria-label": "Warnings" }, warnings.map(item));
}
