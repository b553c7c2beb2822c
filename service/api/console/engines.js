// The engines' health, and what this key has spent.

import { call } from "./api.js";
import { byId, dialog, el, fill } from "./dom.js";
import { offerEngines } from "./form.js";
import { askForKey } from "./key.js";
import { badge, facts } from "./parts.js";
import { count, dollars, number } from "./words.js";

let resting = 0;

const usable = ({ status }) => status === "ready" || status === "cooling_down";

/** Brings the filter's choices and the header up to date. */
export async function refreshEngines() {
  const reply = await call("engines");
  offerEngines(reply.engines.filter(usable));
  resting = reply.engines.filter(({ status }) => status === "cooling_down").length;
  const mark = el("span.count.warn", resting, el("span.unseen", " cooling down"));
  fill(byId("open-engines"), "Engines ", resting > 0 && mark);
  return reply;
}

/** Asks after the engines again only if their health may have changed: each call counts. */
export function noteReports(reports = []) {
  const faulted = reports.some(({ status }) => status !== "ok" && status !== "empty");
  // The header's count is a nicety: a call that matters reports its own failure.
  if (faulted || resting > 0) refreshEngines().catch(() => {});
}

function engineRow({ title, kind, status, detail, price }) {
  const about = [kind, price > 0 && `${dollars(price)} a search`, detail].filter(Boolean);
  return el("li", el("div.row.apart", title, badge(status)), el("small", about.join(" · ")));
}

function spent({ upstream_calls: calls, estimated_cost: cost, budget }) {
  const cap = budget === null ? "" : ` of ${dollars(budget)}`;
  return `${count(calls, "call")}, ${dollars(cost)}${cap}`;
}

function overview({ route, engines }, usage) {
  const others = engines.filter((engine) => !usable(engine));
  return [
    facts({
      "Automatic route": route.join(" → ") || "None",
      Caller: usage.caller,
      Today: spent(usage.day),
      "This month": spent(usage.month),
      "Rate limit": usage.rate_limit,
    }),
    el("ul.reports", engines.filter(usable).map(engineRow)),
    others.length > 0 &&
      el(
        "details",
        el("summary", `Not available (${number(others.length)})`),
        el("ul.reports", others.map(engineRow)),
      ),
  ];
}

export async function openEngines() {
  const body = el("div.stack", el("p.muted", "Asking the gateway…"));
  const node = dialog("Engines", body);
  try {
    fill(body, overview(...(await Promise.all([refreshEngines(), call("usage")]))));
  } catch (failure) {
    fill(body, el("p.bad", { role: "alert" }, `${failure.message} Close this and try again.`));
    if (failure.code !== "unauthorized") return;
    node.close();
    if (await askForKey()) openEngines();
  }
}
