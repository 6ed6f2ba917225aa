// How are counts drawn?

import { address } from "./address.js";
import { h, inert, number, rate } from "./dom.js";
import { linesLink, listed, wordLink } from "./links.js";

const NUMBERED_COLUMNS = 12;
const AXIS_CHARACTERS = 110;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** Bars that slide to their new length and place. */
export function bars(rows) {
  const item = ({ word, count }) =>
    h(
      "li",
      { key: word, ref: slide },
      h("span.word", {}, wordLink(word)),
      h("span.track", {}, h("span.bar", { style: { width: `${(100 * count) / rows[0].count}%` } })),
      h("span.count", {}, linesLink(count, listed(word))),
    );
  return h("ol.bars", {}, rows.map(item));
}

const tops = new WeakMap();

function slide(element) {
  if (!element) return;
  const moved = (tops.get(element) ?? element.offsetTop) - element.offsetTop;
  tops.set(element, element.offsetTop);
  if (moved && !stillness.matches) element.animate({ translate: [`0 ${moved}px`, "0 0"] }, { duration: 400, easing: "ease" });
}

/** Some times in UTC, less the ending that says nothing about any of them. */
export function briefly(times) {
  const ending = ["-01-01T00:00:00Z", "-01T00:00:00Z", "T00:00:00Z"].find((end) => times.every((it) => it.endsWith(end)));
  return times.map((it) => (ending ? it.slice(0, -ending.length) : `${it.replace("T", " ").replace(/(\.\d+)?Z/, "")} UTC`));
}

/** For each period, a column for each series, as high as its `measure`. Each opens its own lines. */
export function columns(series, measure) {
  const periods = series[0].rows;
  const times = briefly([...periods.map((it) => it.start), periods.at(-1).end]).slice(0, -1);
  const most = Math.max(...series.flatMap(({ rows }) => rows.map((it) => it[measure] ?? 0)));
  const isNumbered = periods.length * series.length <= NUMBERED_COLUMNS;

  function column({ what, rows }, colour, at) {
    const { word, start, end, count, per_million } = rows[at];
    const title = `${inert(word)}, ${times[at]}: ${per_million === null ? "no text" : `${number(count)}, ${rate(per_million)} per million`}`;
    if (!count) return h("span.column", { title });
    const href = address("lines", { ...what, period: `${start}/${end}` });
    const bar = h(`span.colour-${colour}`, { style: { height: `${(100 * rows[at][measure]) / most}%` } }, isNumbered && h("b", {}, number(count)));
    return h("a.column", { href, title, "aria-label": title }, bar);
  }

  const labelEvery = Math.ceil((periods.length * (times[0].length + 2)) / Math.min(AXIS_CHARACTERS, innerWidth / 10));
  const period = ({ start, per_million }, at) =>
    h(
      per_million === null ? "div.textless" : "div",
      { key: start },
      series.map((it, colour) => column(it, colour, at)),
      at % labelEvery === 0 && (at === 0 || at + labelEvery <= periods.length) && h("span.tick", {}, times[at]),
    );
  const key = periods.some((it) => it.per_million === null) && h("span", {}, "A hatched period has no text");
  const peak = h("span", {}, "Highest: ", measure === "count" ? number(most) : `${rate(most)} per million`);
  const plot = h(series[1] ? "div.plot.banded" : "div.plot", {}, periods.map(period));
  return h("figure.columns", {}, h("figcaption", {}, peak, key), h("div.scroll", {}, plot));
}
