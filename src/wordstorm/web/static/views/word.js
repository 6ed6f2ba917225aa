// One word or pattern: its count, trend, breakdown, documents, collocates and lines.

import { adding, address, changed, every, FILTER, here, isSet, taken } from "../address.js";
import { columns } from "../charts.js";
import { choice, form, input, labelled, numberBox } from "../controls.js";
import { h, inert, note, number, own, rate, some } from "../dom.js";
import { linesLink, link, SOUGHT, sought, spelled, wordLink } from "../links.js";
import { card, panel, table } from "../panels.js";
import { fields } from "../values.js";
import { documentsPanel } from "./documents.js";
import { linesPanel, ORDER } from "./lines.js";

const WINDOW = ["left", "right"];
const SETTINGS = ["every", "height", "group", "measure", ...WINDOW, ...ORDER];
const LISTS = ["trend", "count", "spellings", "documents", "collocates", "kwic"];
const MOST_SERIES = 6;
const PERIODS = [["", "Fitting"], ["1m", "Minute"], ["1h", "Hour"], ["1d", "Day"], ["1w", "Week"], ["month", "Month"], ["year", "Year"], ["10y", "Decade"]];
const MEASURES = [["", "Log-Dice"], ["mi", "Mutual information"], ["t", "T-score"], ["log-likelihood", "Log-likelihood"]];

export const title = "Word";
export const parameters = [...SOUGHT, ...SETTINGS, ...LISTS.map((it) => `${it}_from`)];

export function view() {
  const what = sought();
  const box = labelled("Word or pattern", input({ name: "word", placeholder: "storm", required: true }, what && spelled(what)));
  const lookUp = form("wide", ({ word }) => address("word", { word, ...taken(SETTINGS) }), "Look up", box);
  const heading = h("h1", {}, what ? own(spelled(what)) : "A word");
  if (!what) return [heading, lookUp, examples()];
  return [
    heading,
    lookUp,
    h("div.split.reversed", {}, count(what), trend(what)),
    h(isPlain(what) ? "div.split.thirds" : "div.split.halves", {}, !isPlain(what) && forms(what), documentsPanel(what, 10), collocates(what), breakdown(what)),
    linesPanel(what),
  ];
}

function examples() {
  const meanings = {
    "united states": "Those words in a row",
    "democra*, wom?n": "Any characters, or any one, within a word",
    "the * of, storm * *": "Any one word. The forms found are then the phrases around a word",
    "war|peace": "Either",
    "/(un|re).+ed/": "A regular expression over one word",
  };
  const columns = { Write: ([it]) => h("code", {}, it), For: ([, it]) => it };
  return card("Patterns", null, table(Object.entries(meanings), ([it]) => it, columns));
}

function count(what) {
  const inside = `*${spelled(what)}*`;
  function totals([{ count, documents, per_million }]) {
    const absent = isSet(FILTER) ? "It does not occur in what passes the filter." : ["It does not occur. Check the spelling, or look inside words: ", link("word", { word: inside }, own(inside))];
    const spread = [`${rate(per_million)} per million words, in `, link("documents", what, some(documents, "document"))];
    return [h("p.figure", {}, linesLink(count, what)), note(count ? spread : absent)];
  }
  return panel("Count", "count", what, totals);
}

const isPlain = (what) => !what.any && !/[*?|/]/.test(what.word ?? "") && (here("match") ?? "exact") === "exact";

function forms(what) {
  const list = (rows) =>
    table(rows, (row) => row.spelling, {
      Form: (row) => own(row.spelling),
      "#Count": (row) => linesLink(row.count, what, { spelled: row.words }),
    });
  return panel("Forms found", "spellings", { ...what, n: 10 }, list, { empty: "There are none.", things: "form" });
}

function trend(what) {
  const others = every("word").slice(what.word ? 1 : 0);
  const words = (kept) => ({ word: [what.word, ...kept] });
  const asked = { ...what, ...words(others), every: here("every"), n: 200 };

  // The rows come pattern by pattern, and each says which of those that were asked it is of.
  function chart(rows) {
    const patterns = [what, ...others.map((word) => ({ word }))];
    const series = [...Map.groupBy(rows, (it) => it.pattern)].map(([at, rows]) => ({ what: patterns[at], rows }));
    const entry = ({ what }, at) => h("li", {}, h(`span.swatch.colour-${at}`), link("word", what, own(spelled(what))));
    return series.length > 0 && [columns(series, here("height") ? "count" : "per_million"), series[1] && h("ul.legend", {}, series.map(entry))];
  }

  function add({ other }, element) {
    element.reset();
    return other && changed(words([...new Set([...others, other])]));
  }

  const remove = (word) =>
    h("a.chip", { key: word, href: changed(words(others.filter((it) => it !== word))), "aria-label": `Remove: ${inert(word)}` }, own(word), " ✕");
  const tools = [
    others.map(remove),
    others.length < MOST_SERIES - 1 && form("inline", add, "Add", labelled("Another word", input({ name: "other", class: "short" }))),
    choice("Every", "every", PERIODS),
    choice("Height", "height", [["", "Rate"], ["count", "Count"]]),
  ];
  return panel("Trend", "trend", asked, chart, { empty: "There is nothing to draw.", tools, things: "period" });
}

function breakdown(what) {
  const group = here("group");
  const tools = choice("Field", "group", [["", "Choose…"], ...fields().map((it) => it.field)]);
  if (!group) return card("Breakdown", tools, note("Choose a field, to see the count for each of its values."));
  const inGroup = (row) => adding("where", `${group}===${row.group ?? ""}`);
  const groups = (rows) =>
    table(rows, (row) => row.group, {
      Value: (row) => (row.group === null ? "(none)" : own(row.group)),
      "#Count": (row) => linesLink(row.count, what, inGroup(row)),
      "#Documents": (row) => (row.count ? link("documents", { ...what, ...inGroup(row) }, number(row.documents)) : "0"),
      "#Per million": (row) => rate(row.per_million),
    });
  return panel("Breakdown", "count", { ...what, group, n: 10 }, groups, { empty: "There is nothing to divide.", tools, things: "value" });
}

function collocates(what) {
  const window = Object.fromEntries(WINDOW.map((it) => [it, here(it) ?? 5]));
  const words = (rows) =>
    table(rows, (row) => row.word, {
      Word: (row) => wordLink(row.word),
      "#Together": (row) => linesLink(row.count, what, { near: row.word, ...window }),
      "#Score": (row) => number(row.score, 2),
    });
  const side = { max: 50, placeholder: "5" };
  const tools = [numberBox("Left", "left", side), numberBox("Right", "right", side), choice("Score", "measure", MEASURES)];
  const asked = { ...what, ...window, measure: here("measure"), n: 10 };
  return panel("Collocates", "collocates", asked, words, { empty: "It has no neighbours here.", tools, things: "word" });
}
