// The Fetch tab.

import { call } from "./api.js";
import { announce, button, el, fill } from "./dom.js";
import { cite, fenced, plain } from "./export.js";
import { badge, heading, verbatim } from "./parts.js";
import { count, number } from "./words.js";

const ADVICE = {
  invalid_url: "Give a whole address, such as https://example.org/page.",
  address_forbidden: "Private addresses need the setting SLUICE_FETCH__ALLOW_NETWORKS.",
  timeout: "Try again in a moment.",
  unreachable: "Check the address, or try again in a moment.",
  http_error: "Check the address, or try again in a moment.",
};
const OTHERWISE = "Search for another source of the same thing.";

function failedCard({ url, error }) {
  return el(
    "li.card.result",
    heading({ url }, badge(error.code)),
    el("p.snippet", `${error.message} ${ADVICE[error.code] ?? OTHERWISE}`),
  );
}

function picture({ title, image }) {
  const src = `data:${image.media_type};base64,${image.data}`;
  return el("img", { src, alt: title || "The fetched image" });
}

/** The text so far. Each further part joins `page`, and so the exports. */
function reader(page, body) {
  const text = verbatim(`Text of ${page.title || page.url}`, page.text);
  const note = el("small");
  const foot = el("div.row.apart.foot");
  let reading = false;

  function render() {
    const part = page.next_start === null ? "" : `${number(page.next_start)} of `;
    fill(note, `${part}${count(page.total_chars, "character")} · cache ${page.cache}`);
    fill(foot, note, page.next_start !== null && more);
  }

  async function readOn() {
    if (reading) return;
    reading = true;
    try {
      const cache = body.cache === "off" ? "off" : "use";
      const reply = await call("fetch", { ...body, urls: page.url, start: page.next_start, cache });
      const [next] = reply.pages;
      if (next.error) throw new Error(next.error.message);
      if (next.content_hash !== page.content_hash) throw new Error("The page has changed.");
      Object.assign(page, { text: page.text + next.text, next_start: next.next_start });
      text.append(next.text);
      text.focus();
      render();
    } catch (failure) {
      fill(note, `${failure.message} Fetch it again.`);
    }
    announce(note.textContent);
    reading = false;
  }

  const more = button("Read more", readOn, { class: "quiet" });
  render();
  return [text, foot];
}

function card(page, body) {
  if (page.error) return failedCard(page);
  return el(
    "li.card.result",
    heading({ url: page.final_url || page.url, title: page.title, date: page.date_published }),
    page.image ? picture(page) : reader(page, body),
  );
}

export const fetchPages = {
  name: "fetch",
  verb: "Fetch",
  label: "Addresses",
  placeholder: "https://example.org/page",
  intro: {
    title: "Read a page as an agent would",
    advice: "Paste up to 20 addresses above, with spaces between. You get each page's main text.",
    examples: ["https://en.wikipedia.org/wiki/Sluice"],
  },
  streams: false,
  request: (text, options) => ({ urls: text.split(/,?\s+/), ...options }),
  view: ({ body }) => ({
    result: ({ pages }) =>
      el(
        "ol.stack",
        { "aria-label": "Pages" },
        pages.map((page) => card(page, body)),
      ),
  }),
  headline({ pages }) {
    const read = pages.filter((page) => !page.error).length;
    return `${read < pages.length ? `${read} of ` : ""}${count(pages.length, "page")} read`;
  },
  clipboard: ({ pages }) =>
    pages
      .map((page) => page.text)
      .filter(Boolean)
      .join("\n\n"),
  markdown: ({ pages }) =>
    pages.flatMap((page) => [
      `## ${cite(page, page.date_published)}`,
      page.error ? plain(page.error.message) : fenced(page.text),
    ]),
  rows: ({ pages }) =>
    pages.map(({ url, status, error, title, date_published, author, text }) => ({
      url,
      status,
      error: error?.code,
      title,
      date_published,
      author,
      text,
    })),
};
