// How are elements described? Only ever by nodes and strings, never by markup, so text stays text.

import { h as element } from "./vendor/preact-11.3.0.js";

export { render } from "./vendor/preact-11.3.0.js";

const UNSAFE = /[\u0000-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return element(tag, classes.length ? { class: classes.join(" "), ...attributes } : attributes, ...children);
}

/** Have the whole page described again. Only what differs is then touched. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** Draw rows with keys that outlast an update, and so keep their elements. Keys may repeat. */
export function keyed(rows, keyOf, draw) {
  const seen = new Map();
  return rows.map((row) => {
    const key = keyOf(row);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return draw(row, `${seen.get(key)} ${key}`);
  });
}

/** Spell out the characters that would hide or reorder the text around them. */
export function inert(text) {
  return text.replace(UNSAFE, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A user's text, which keeps its own writing direction to itself. */
export const own = (text) => h("bdi", {}, inert(text));

/** Cut `text` at some spans, which the server gives in code points. Every other part is a span. */
export function cut(text, spans) {
  const characters = [...text];
  const edges = [0, ...spans.flatMap(([start, end]) => [start, end]), characters.length];
  return edges.slice(1).map((end, at) => characters.slice(edges[at], end).join(""));
}

const formats = [0, 1, 2].map((it) => new Intl.NumberFormat("en", { minimumFractionDigits: it, maximumFractionDigits: it }));

export const number = (value, digits = 0) => formats[digits].format(value);
export const rate = (value) => number(value, value >= 100 || !value ? 0 : value >= 1 ? 1 : 2);
export const some = (count, thing) => `${number(count)} ${thing}${count === 1 ? "" : "s"}`;
export const note = (...text) => h("p.note", {}, ...text);
