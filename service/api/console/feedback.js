// "Was this helpful?" Only the answer and the engines' names are sent.

import { call } from "./api.js";
import { announce, button, el, fill } from "./dom.js";

export function feedback(reports = []) {
  const answered = reports.filter(({ status }) => status === "ok" || status === "empty");
  const engines = [...new Set(answered.map(({ name }) => name))];
  const question = el("span", "Was this helpful?");
  let sending = false;

  async function send(helpful) {
    if (sending) return;
    sending = true;
    try {
      await call("feedback", { helpful, engines });
      node.focus();
      fill(node, "Thank you. Your answer was counted.");
      announce(node.textContent);
    } catch {
      sending = false;
      fill(question, "That was not sent; try again. Was this helpful?");
      announce(question.textContent);
    }
  }

  const node = el(
    "div.row.feedback",
    { role: "group", "aria-label": "Was this helpful?", tabindex: -1 },
    question,
    button("Yes", () => send(true)),
    button("No", () => send(false)),
  );
  return node;
}
