// The filter bar, which every view has. All that it holds is in the address.

import { adding, changed, every, FILTER, here, without } from "./address.js";
import { box, choice, form, labelled, select } from "./controls.js";
import { h, inert, own } from "./dom.js";
import { conditionControls, conditionFrom, described, draft, drafts, fields, folders, offered, suggesting } from "./values.js";

const FORMS = [
  ["", "Default"],
  ["exact", "Exact"],
  ["loose", "Loose"],
  ["stem", "Stems"],
  ["lemma", "Lemmas"],
];
const AGO = ["10m", "1h", "1d", "7d"];
const WITH_STOP_WORDS =
  "af ar bg bn br ca cs da de el en eo es et eu fa fi fr ga gl gu ha he hi hr hu hy id it ja ko ku la lt lv mr ms nl " +
  "no pl pt ro ru sk sl so st sv sw th tl tr uk ur vi yo zh zu";
const WITH_FORMS = {
  stem: "ar ca da de el en es et eu fi fr ga hi hu hy id it lt ne nl no pt ro ru sr sv ta tr yi",
  lemma:
    "bg ca cs cy da de el en es et fa fi fr ga gd gl gv hi hu hy id is it ka la lb lt lv mk ms nb nl nn pl pt ro ru " +
    "se sk sl sq sv sw tl tr uk",
};
const CHIPS = {
  in: (it) => `in ${it}`,
  also_in: (it) => `also in ${it}`,
  not_in: (it) => `not in ${it}`,
  named: (it) => `document ${it}`,
  where: described,
  not_where: (it) => `except where ${described(it)}`,
  since: (it) => `since ${it}`,
  until: (it) => `until ${it}`,
  by: (it) => `time by ${it}`,
  match: (it) => `word forms: ${it}`,
  stop_words: (it) => `stop words: ${it}`,
};
const startsOpen = matchMedia("(width >= 48rem)").matches;
const languageNames = new Intl.DisplayNames("en", { type: "language" });

function languages(codes) {
  const others = codes.split(" ").filter((it) => it !== "en");
  return others.map((it) => [it, languageNames.of(it)]).sort((one, other) => one[1].localeCompare(other[1]));
}

const STOP_LISTS = [["", "Shown"], ["en", "English"], ["lucene", "English, short"], ...languages(WITH_STOP_WORDS)];

export function filterBar() {
  const controls = h("div.controls", {}, subfolder(), field(), time("Since", "since"), time("Until", "until"), ...words());
  return h("section.filters", { "aria-label": "Filter" }, h("details", { open: startsOpen }, h("summary", {}, "Filter"), controls), chips());
}

function subfolder() {
  const parameters = (it) => ({ in: [it, ...every("in").slice(1)] });
  const suggestions = folders("in", { in: null });
  return box("Subfolder", "in", { placeholder: "all", parameters, suggestions, ...suggesting("in") });
}

function field() {
  const chosen = drafts.get("field") ?? "";
  const menu = select({}, [["", "any"], ...fields().map((it) => it.field)], chosen, (it) => draft("field", it));
  function add(values) {
    const condition = conditionFrom(values, "condition", chosen);
    if (condition) ["field", "condition", "condition_sign"].forEach((it) => drafts.delete(it));
    return condition && changed(adding("where", condition));
  }
  return form("inline", add, chosen && "Add", labelled("Field", menu), chosen && conditionControls("Condition", "condition", chosen));
}

/** It offers the starts of the periods that have any text. */
function time(label, name) {
  const periods = drafts.has(name) ? offered("trend", { any: true, since: null, until: null, stop_words: null }) : [];
  const starts = periods.filter((it) => it.count).map((it) => it.start.replace(/(-01-01)?T00:00:00Z$/, ""));
  const suggestions = here("by") === "date" ? starts : [...AGO, ...starts];
  return box(label, name, { class: "short", placeholder: here("by") === "date" ? "1950, or 7d" : "10m, or 7d", suggestions, onFocus: () => draft(name, "") });
}

function words() {
  const codes = WITH_FORMS[here("match")];
  const keepingLanguage = (match) => (WITH_FORMS[match] ? {} : { language: null });
  return [
    choice("Time by", "by", [["", "Arrival"], ["date", "Date"]]),
    choice("Word forms", "match", FORMS, keepingLanguage),
    codes && choice("Language", "language", [["", "English"], ...languages(codes)]),
    choice("Stop words", "stop_words", STOP_LISTS),
  ];
}

function chips() {
  const tied = { named: { id: null }, match: { language: null } };
  const chip = (name, value) => {
    const href = changed({ [name]: every(name).filter((it) => it !== value), ...tied[name] });
    const [key, text] = [`${name}=${value}`, CHIPS[name](value)];
    return h("a.chip", { key, href, "aria-label": `Remove: ${inert(text)}` }, own(text), " ✕");
  };
  const drawn = Object.keys(CHIPS).flatMap((name) => [...new Set(every(name))].map((it) => chip(name, it)));
  return drawn.length > 0 && h("div.chips", {}, drawn, h("a", { href: changed(without(FILTER)) }, "Clear all"));
}
