// How is an answer shown? In a card, with its notes, its pages and its download.

import { changed, go, here, without } from "./address.js";
import { answer, isLate, isPending, question } from "./answers.js";
import { input } from "./controls.js";
import { h, keyed, note, number, some } from "./dom.js";
import { notesOf, worded } from "./notes.js";

const lastShown = new Map(); // by card

/**
 * A card for one question. `draw` is given its answer, unless that is an empty list.
 * With `things`, which names its rows, the list is paged. While an answer is on its way, the last
 * one stays up if the two differ only in the parameters of `staysUp`.
 */
export function panel(title, name, parameters, draw, { empty, tools, things, download = true, staysUp = [] } = {}) {
  const found = answer(name, things ? { ...parameters, offset: offsetOf(name) } : parameters);
  const [about, last] = [question(name, { ...parameters, ...without(staysUp) }), lastShown.get(title)];
  const shown = isPending(found) && last?.about === about ? last.shown : found;
  lastShown.set(title, { about, shown });
  const body = isPending(shown)
    ? note("Working it out…")
    : shown.error
      ? h("p.error", {}, worded(shown.error))
      : shown.total === 0
        ? note(empty)
        : draw(shown.data);
  const total = things && shown.data && h("span.total", {}, some(shown.total, things));
  const late = isLate(shown) && h("span.late", {}, "updating…");
  const href = question(name, { ...parameters, n: 0, format: "csv" });
  const csv = download && !shown.error && h("a.chip", { href, download: "", title: "Download every row" }, "CSV");
  return card(
    [title, total, late],
    [tools, csv],
    h("div.body", { "aria-busy": isPending(found) }, body, notesOf(shown)),
    things && shown.data && pager(title, name, parameters.n, shown.total),
  );
}

export function card(heading, tools, ...body) {
  const [title, ...beside] = [heading].flat();
  const head = h("div.head", {}, h("div.title", {}, h("h2", {}, title), ...beside), h("div.tools", {}, tools));
  return h("section.card", { "aria-label": title }, head, ...body);
}

const offsetOf = (name) => Math.max(0, Math.floor(Number(here(`${name}_from`)) || 0));

function pager(title, name, size, total) {
  const [offset, pages] = [offsetOf(name), Math.ceil(total / size)];
  if (!offset && pages <= 1) return null;
  const to = (start) => changed({ [`${name}_from`]: start || null });
  const showTop = ({ target }) => {
    const card = target.closest("section");
    if (card.getBoundingClientRect().top < 0) card.scrollIntoView();
  };
  const last = Math.max(pages - 1, 0) * size;
  const step = (text, start, isOpen) => h("a", { href: to(isOpen ? start : offset), "aria-disabled": !isOpen, onClick: showTop }, text);
  const onChange = ({ target }) => target.value && target.reportValidity() && go(to((target.value - 1) * size));
  const page = input({ type: "number", min: 1, max: pages, "aria-label": "Page", onChange }, `${Math.floor(offset / size) + 1}`);
  const range = offset < total ? `${number(offset + 1)}–${number(Math.min(offset + size, total))}` : "Past the end";
  return h(
    "nav.pager",
    { "aria-label": `Pages of ${title}` },
    h("span", {}, `${range} of ${number(total)}`),
    step("First", 0, offset > 0),
    step("Previous", Math.min(Math.max(offset - size, 0), last), offset > 0),
    page,
    step("Next", offset + size, offset + size < total),
    step("Last", last, offset < last),
  );
}

/** `columns` maps each heading to a function of a row. A heading that starts with # is a number's. */
export function table(rows, keyOf, columns) {
  const entries = Object.entries(columns).filter(([, cell]) => cell);
  const kind = (heading) => (heading.startsWith("#") ? ".number" : "");
  const head = entries.map(([it]) => h(`th${kind(it)}`, { scope: "col" }, it.replace("#", "")));
  const cells = (row) => entries.map(([it, cell]) => h(`td${kind(it)}`, {}, cell(row)));
  const body = keyed(rows, keyOf, (row, key) => h("tr", { key }, cells(row)));
  return h("div.scroll", {}, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}
