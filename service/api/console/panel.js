// One tab's output, from empty through loading to a reply or a failure. A tab keeps its last
// reply, so that looking at another costs nothing.
//
// A mode (search.js, fetch.js, context.js, answer.js) supplies what differs:
//   name, verb, label, placeholder, intro    its route and its words
//   streams                                  whether the route sends events
//   request(text, options)                   the request's body
//   view(actions)                            {progress(event, data), result(reply)}, giving nodes
//   headline(reply)                          the outcome in a few words
//   markdown(reply), rows(reply)             the exports
//   clipboard(reply), awaitsApproval(reply)  optional: what Copy takes; whether it is only a plan

import { call, Failure } from "./api.js";
import { announce, button, el, fill } from "./dom.js";
import { noteReports } from "./engines.js";
import { exportButtons } from "./export.js";
import { feedback } from "./feedback.js";
import { inspect } from "./inspector.js";
import { askForKey } from "./key.js";
import { chips, state } from "./parts.js";
import { failureCard, warningList } from "./problems.js";

const skeleton = () =>
  [1, 2, 3].map(() =>
    el("div.card.skeleton", { "aria-hidden": "true" }, el("i"), el("i"), el("i")),
  );

export class Panel {
  #running = null;
  #status = el("h2", { tabindex: -1 });
  #tools = el("div.row.tools");
  #head = el("div.row.apart.head", this.#status, this.#tools);
  #body = el("div.stack.body");
  #side = el("aside.card.side", { "aria-label": "About this call" });

  /** `ask(mode, text)` puts a query in the box of any tab, and sends it. */
  constructor(mode, ask) {
    this.mode = mode;
    this.ask = ask;
    const { title, advice, examples } = mode.intro;
    const tries = examples.map((query) => ({ query }));
    const intro = state(
      title,
      advice,
      chips("Try", tries, (text) => ask(mode.name, text)),
    );
    this.node = el("div.intro", el("h2.unseen", "Getting started"), intro);
  }

  /** For when the control that started a call goes with the old reply. */
  focus() {
    this.#status.focus();
  }

  stop() {
    if (!this.#running) return;
    this.#running.abort();
    this.#running = null;
    for (const placeholder of this.#body.querySelectorAll(".skeleton")) placeholder.remove();
    this.#settle("Stopped", button("Run again", this.again, { class: "quiet" }));
  }

  async run(text, body) {
    this.#running?.abort();
    const { signal } = (this.#running = new AbortController());
    const rerun = (changed) => {
      this.run(text, changed);
      this.focus();
    };
    this.again = () => rerun(body);
    const view = this.mode.view({ ask: this.ask, body, rerun });
    const started = performance.now();
    const describe = (reply, elapsed) =>
      fill(this.#side, inspect(this.mode.name, body, reply, elapsed));
    this.#begin();
    describe({});

    const engines = [];
    const onEvent = (event, data) => {
      if (event === "status") fill(this.#status, `${data.message}…`);
      if (event === "results") {
        engines.push(...data.engines);
        describe({ engines });
      }
      this.#draw(() => view.progress(event, data));
    };
    try {
      const sent = this.mode.streams ? { ...body, stream: true } : body;
      const reply = await call(this.mode.name, sent, { signal, onEvent });
      signal.throwIfAborted();
      noteReports(reply.engines);
      describe(reply, (performance.now() - started) / 1000);
      if (reply.error) throw new Failure("no_engine", reply.error);
      this.#show(text, reply, view);
    } catch (failure) {
      if (!signal.aborted) this.#fail(failure);
    }
  }

  /** Shows what `make` gives, if anything. A reader whose place it removes stays in the panel. */
  #draw(make) {
    const inside = () => this.#body.contains(document.activeElement);
    const wasInside = inside();
    const nodes = make();
    if (nodes) fill(this.#body, nodes);
    if (wasInside && !inside()) this.#status.focus({ preventScroll: true });
  }

  #begin() {
    this.node.className = "output busy";
    fill(this.node, el("div.stack", this.#head, this.#body), this.#side);
    fill(this.#status, "Working on it…");
    fill(
      this.#tools,
      button("Stop", () => this.stop(), { class: "quiet" }),
    );
    fill(this.#body, skeleton());
    this.#body.setAttribute("aria-busy", "true");
    announce("Working on it");
  }

  #settle(headline, tools) {
    this.#running = null;
    this.node.classList.remove("busy");
    this.#body.removeAttribute("aria-busy");
    if (this.#tools.contains(document.activeElement)) this.focus();
    fill(this.#status, headline);
    fill(this.#tools, tools);
    announce(headline);
  }

  #show(text, reply, view) {
    const final = !this.mode.awaitsApproval?.(reply);
    const ending = final && feedback(reply.engines);
    this.#draw(() => [warningList(reply.warnings), view.result(reply), ending]);
    const exportable = final && this.mode.markdown(reply).length > 0;
    this.#settle(this.mode.headline(reply), exportable && exportButtons(this.mode, reply, text));
  }

  async #fail(failure) {
    this.#draw(() => failureCard(failure, this.again));
    this.#settle("Failed");
    if (failure.code === "unauthorized" && (await askForKey())) this.again();
  }
}
