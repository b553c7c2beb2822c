// The side of a reply: what it cost, what each engine did, and the same call as `curl`.

import { curl } from "./api.js";
import { el } from "./dom.js";
import { copyButton } from "./export.js";
import { badge, facts, verbatim } from "./parts.js";
import { count, dollars, number, seconds } from "./words.js";

const section = (title, content, action) =>
  el("div.stack", el("div.row.apart", el("h3.label", title), action), content);

function totals({ cache, tokens, usage }, elapsed) {
  const { input_tokens: sent, output_tokens: written } = usage ?? {};
  return facts({
    Time: elapsed && seconds(elapsed),
    Cache: cache && badge(cache),
    "Context tokens": tokens !== undefined && number(tokens),
    "Model tokens": sent + written > 0 && `${number(sent)} in, ${number(written)} out`,
    "Engine calls": usage && number(usage.upstream_calls),
    "Estimated cost": usage && dollars(usage.estimated_cost),
  });
}

function report({ name, status, results, seconds: took, detail }) {
  const about = [status === "ok" && count(results, "result"), took > 0 && seconds(took), detail];
  const line = about.filter(Boolean).join(" · ");
  return el("li", el("div.row.apart", name, badge(status)), line && el("small", line));
}

/** `reply` may be partial while it streams, and is empty for a call that was refused. */
export function inspect(path, body, reply, elapsed) {
  const { engines = [], filters = {} } = reply;
  const applied = Object.entries(filters).map(([name, by]) => [name, badge(by)]);
  const command = curl(path, body);
  return [
    elapsed > 0 && section("This call", totals(reply, elapsed)),
    engines.length > 0 && section("Engines", el("ul.reports", engines.map(report))),
    applied.length > 0 && section("Filters, applied by", facts(Object.fromEntries(applied))),
    section("As curl", verbatim("curl command", command), copyButton("as curl", () => command)),
  ];
}
