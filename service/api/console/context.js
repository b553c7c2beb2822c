// The Context tab.

import { el, fill } from "./dom.js";
import { cite, plain } from "./export.js";
import { state, verbatim } from "./parts.js";
import { passageRow, quotation, sourceHeading, unread } from "./sources.js";
import { count, number } from "./words.js";

const card = (source) =>
  el("li.card.result", sourceHeading(source), source.passages.map(quotation));

function priceRange({ currency, min, max, amounts }) {
  const range = min === max ? number(min) : `${number(min)} to ${number(max)}`;
  const ids = [...new Set(amounts.map(({ source }) => `[${source}]`))].join(" ");
  return el("p.card", el("span.label", "Prices found "), `${range} ${currency} ${ids}`);
}

function view() {
  const list = el("ol.stack", { "aria-label": "Sources" });
  return {
    progress: (event, source) => event === "source" && fill(list, [...list.children], card(source)),
    result: ({ context, sources, failed, facts }) => [
      facts.map(priceRange),
      sources.length
        ? [
            el("details.card", el("summary", "As the model gets it"), verbatim("Context", context)),
            list.children.length === sources.length ? list : fill(list, sources.map(card)),
          ]
        : state("No passage was found", "Try other words, a larger budget, or fewer filters."),
      unread(failed),
    ],
  };
}

export const context = {
  name: "context",
  verb: "Build",
  label: "Question",
  placeholder: "What does your model need to know?",
  intro: {
    title: "The passages that matter, inside a token budget",
    advice:
      "Type a question above. Sluice reads the top pages, and quotes them ready for a prompt.",
    examples: ["How does a canal lock save water?", "When should an API answer 429?"],
  },
  streams: true,
  request: (query, options) => ({ query, ...options }),
  view,
  headline: ({ sources, tokens }) =>
    `${count(sources.length, "source")}, ${count(tokens, "token")}`,
  clipboard: (reply) => reply.context,
  markdown: ({ sources }) =>
    sources.flatMap((source) => [
      `## ${source.id}. ${cite(source, source.date_published)}`,
      ...source.passages.map(({ text }) => `> ${plain(text)}`),
    ]),
  rows: ({ sources }) =>
    sources.flatMap((source) => source.passages.map((passage) => passageRow(source, passage))),
};
