// What do the views share?

import { address, ask, changed, go, here } from "./address.js";
import { fill, h, number, own } from "./dom.js";

export const link = (path, parameters, ...text) => h("a", { href: address(path, parameters) }, text);
export const wordLink = (word, more = {}, text = own(word)) => link("/word", { word, ...more }, text);
export const documentLink = (name, more = {}) => link("/document", { name, ...more }, own(name));
export const note = (...text) => h("p.note", {}, text);

export function card(title, body, ...tools) {
  return h("section.card", {}, h("div.head", {}, h("h2", {}, title), h("div.tools", {}, tools)), body);
}

export function csv(name, parameters) {
  const href = address(`/api/${name}`, { ...parameters, n: 0, format: "csv" });
  return h("a.chip", { href, download: "", title: "Download every row" }, "CSV");
}

/** A card that shows the answer to one question, and asks again when the counts have changed. */
export function panel(title, name, parameters, draw, { empty, tools = [], download = true } = {}) {
  const body = h("div.body", { "aria-busy": "true" }, note("Working it out…"));
  const element = card(title, body, tools, download && csv(name, parameters));
  let shown, restUntil = 0, stale = false;
  async function load() {
    const began = performance.now();
    [restUntil, stale] = [Infinity, false];
    try {
      const answer = await ask(name, parameters);
      // Drawing the same again would lose the reader's selection and focus.
      if (JSON.stringify(answer) !== shown) {
        shown = JSON.stringify(answer);
        const cut = parameters.n > 0 && answer.length === parameters.n;
        fill(body, answer.length === 0 ? note(empty) : [draw(answer), cut && more()]);
      }
    } catch (error) {
      stale = error.status !== 400;
      if (!shown) fill(body, h("p.error", {}, own(error.message)));
    }
    body.removeAttribute("aria-busy");
    restUntil = performance.now() + Math.max(1000, 10 * (performance.now() - began));
  }
  function more() {
    const longer = { [`${name}_n`]: parameters.n * 4 };
    return h("a.more", { href: changed(longer) }, `Show more than these ${number(parameters.n)}`);
  }
  parameters.n = parameters.n && (Number(here()[`${name}_n`]) || parameters.n);
  element.classList.add("live");
  element.addEventListener("overview", ({ detail }) => {
    stale ||= detail.changed;
    if (stale && performance.now() > restUntil) load();
  });
  load();
  return element;
}

/** `columns` maps each heading to a function of a row. A heading that starts with # is a number's. */
export function table(rows, columns) {
  const entries = Object.entries(columns);
  const kind = (heading) => (heading.startsWith("#") ? ".number" : "");
  const head = entries.map(([it]) => h(`th${kind(it)}`, { scope: "col" }, it.replace("#", "")));
  const body = rows.map((row) => h("tr", {}, entries.map(([it, cell]) => h(`td${kind(it)}`, {}, cell(row)))));
  return h("div.scroll", {}, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/** Links that set one parameter of this view. */
export function choice(label, name, options) {
  const current = here()[name] ?? "";
  const links = Object.entries(options).map(([value, text]) =>
    h("a.chip", { href: changed({ [name]: value }), "aria-current": value === current && "true" }, text),
  );
  return h("span.choice", { role: "group", "aria-label": label }, links);
}

export function stopWordSwitch() {
  const list = here().stop_words;
  const names = new Intl.DisplayNames("en", { type: "language" });
  const codes = new Set([list ?? "en", ..."en ar de es fr he hi it ja ko nl pl pt ru tr zh lucene".split(" ")]);
  const options = [...codes].map((it) => h("option", { value: it }, /^[a-z]{2}$/.test(it) ? names.of(it) : it));
  const apply = () => go(changed({ stop_words: box.checked ? select.value : "" }));
  const box = h("input", { id: "hide", type: "checkbox", role: "switch", checked: !!list, change: apply });
  const select = h("select", { id: "list", "aria-label": "Stop list", change: apply }, options);
  return h("span.switch", {}, h("label", {}, box, "Hide stop words"), list && select);
}

/** A form whose fields are this view's parameters. `fields` maps each name to a label and a hint. */
export function form(path, fields, action) {
  function submit(event) {
    event.preventDefault();
    go(address(path, Object.fromEntries(new FormData(event.target))));
  }
  const inputs = Object.entries(fields).map(([name, [label, placeholder]]) =>
    h("label", {}, label, h("input", { id: name, name, placeholder, dir: "auto", value: here()[name] })),
  );
  return h("form", { submit }, inputs, h("button", {}, action));
}
