// A model's Markdown as elements: paragraphs, headings, lists, tables, emphasis and code. Anything
// else stays text. Each piece keeps its offset, because citations and doubts are given by offset.

import { el, link } from "./dom.js";
import { verbatim } from "./parts.js";

// A code fence, or a table; else a line.
const BLOCK = /^```.*\n([^]*?)(?:^```.*|(?![^]))|((?:^\|.*\n?)+)|^.*\S.*/gm;
const ROW = /^(?![-|: ]+$)\|.*/gm;
const CELL = /(?<=\|)(?:\\.|[^|\\])*(?=\|)|(?<=\|)\s*[^|\s][^|]*$/g;
const MARKER = /^\s*(?:(#{1,6})|([-*+•])|(\d+)[.)])\s+/;
const INLINE =
  /\\(?<escaped>[^\w\s])|`(?<code>[^`]+)`|\[(?<label>[^[\]]+)\]\((?<url>\w+:[^\s)]+)\)|\[(?<source>\d+)\]|\*\*(?<strong>.+?)\*\*|(?<![\w*])\*(?<em>[^\s*][^*]*)\*(?!\w)/g;

/** `text`, with the parts that lie inside one of `doubts` marked. */
function marked(text, offset, doubts) {
  const nodes = [];
  let done = 0;
  for (const { start, end, why } of doubts) {
    const [from, to] = [Math.max(start - offset, done), Math.min(end - offset, text.length)];
    if (from >= to) continue;
    nodes.push(text.slice(done, from), el("mark", { title: why }, text.slice(from, to)));
    done = to;
  }
  return [...nodes, text.slice(done)];
}

function token({ 0: whole, groups }, offset, notes) {
  const { escaped, code, label, url, source, strong, em } = groups;
  if (code) return el("code", code);
  if (url) return link(url, label);
  if (source) return notes.citation(Number(source), offset) ?? whole;
  if (strong) return el("strong", inline(strong, offset + 2, notes));
  return em ? el("em", inline(em, offset + 1, notes)) : escaped;
}

function inline(text, offset, notes) {
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(INLINE)) {
    const before = text.slice(done, match.index);
    const node = token(match, offset + match.index, notes);
    // A citation keeps to the word before it, so the space between them goes.
    const cites = match.groups.source && node instanceof Node;
    nodes.push(marked(cites ? before.trimEnd() : before, offset + done, notes.doubts), node);
    done = match.index + match[0].length;
  }
  return [nodes, marked(text.slice(done), offset + done, notes.doubts)];
}

/** The first row is the head, if a rule follows it. */
function table(text, offset, notes) {
  const headed = /^.*\n[-|: ]+$/my.test(text);
  const row = ({ 0: line, index: start }) => {
    const cell = ({ 0: content, index }) =>
      el(headed && start === 0 ? "th" : "td", inline(content, offset + start + index, notes));
    return el("tr", [...line.matchAll(CELL)].map(cell));
  };
  const rows = [...text.matchAll(ROW)].map(row);
  const scrolls = { tabindex: 0, role: "group", "aria-label": "Table", dir: "auto" };
  return el("div.table", scrolls, el("table", el("tbody", rows)));
}

/** `notes` has `citation(n, offset)`, which makes an `[n]`'s element, and `doubts` in order. */
export function prose(markdown, notes) {
  const blocks = [];
  for (const { 0: line, 1: code, 2: rows, index } of markdown.matchAll(BLOCK)) {
    if (code !== undefined || rows) {
      blocks.push(rows ? table(rows, index, notes) : verbatim("Code", code));
      continue;
    }
    const [marker = "", hashes, bullet, ordinal] = MARKER.exec(line) ?? [];
    const content = inline(line.slice(marker.length), index + marker.length, notes);
    if (!bullet && !ordinal) {
      blocks.push(el(hashes ? "h3" : "p", { dir: "auto" }, content));
      continue;
    }
    const kind = bullet ? "ul" : "ol";
    if (blocks.at(-1)?.localName !== kind) blocks.push(el(kind, { start: ordinal, dir: "auto" }));
    blocks.at(-1).append(el("li", content));
  }
  return blocks;
}
