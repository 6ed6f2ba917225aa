// One document: its text, with what was sought marked, and its top words.

import { changed, here, NARROWING, without } from "../address.js";
import { answer } from "../answers.js";
import { cut, h, inert, keyed, note, number, own, some } from "../dom.js";
import { linesLink, link, listed, SOUGHT, sought, wordLink } from "../links.js";
import { panel, table } from "../panels.js";

export const parameters = ["name", "copy", ...SOUGHT, "search", "at", "page", "top_from"];

export function view() {
  const name = here("name");
  if (!name) return h("h1", {}, "No document is named");
  const itself = { named: name, id: here("copy") };
  const asked = { ...itself, ...sought(), search: here("search"), at: here("at"), page: here("page") };
  const words = (rows) =>
    table(rows, (row) => row.word, {
      Word: (row) => wordLink(row.word),
      "#Count": (row) => linesLink(row.count, listed(row.word), itself),
    });
  const text = panel("Text", "excerpt", asked, (it) => [steps(it), prose(it)], { download: false, staysUp: ["at", "page"] });
  const top = panel("Top words", "top", { ...itself, n: 20 }, words, { empty: "It has no words that pass the filter.", things: "word" });
  const whole = { ...without(NARROWING), ...itself };
  const facts = (rows) => table(rows, (row) => row.field, { Field: (row) => own(row.field), Value: (row) => own(row.value) });
  const about = panel("About", "facts", whole, facts, { empty: "Its parts share no field.", download: false });
  return [h("h1", {}, own(name)), whereabouts(whole), h("div.split", {}, text, h("div.stack", {}, about, top))];
}

/** Say so if its file has left the folder, or if it has been renamed. */
function whereabouts(whole) {
  const { data, error } = answer("files", { ...whole, state: "gone", n: 1 });
  if (data?.length) return note("Its file has left the folder, and is still counted. ", link("files", { state: "gone" }, "Files"), " says more.");
  const [renamed] = (error && whole.id && answer("documents", { ...whole, named: null, n: 1 }).data) || [];
  return renamed && note("It is now called ", h("a", { href: changed({ name: renamed.document }) }, own(renamed.document)), ".");
}

function steps({ words, page, pages, occurrences, number: current, previous, next }) {
  const step = (text, parameters, isOpen) => h("a", { href: changed(isOpen ? parameters : {}), "aria-disabled": !isOpen }, text);
  const marks = (sought() || here("search")) && [
    h("span", {}, current ? `${number(current)} of ${number(occurrences)}` : some(occurrences, "occurrence")),
    step("Previous", { at: previous, page: null }, previous !== null),
    step("Next", { at: next, page: null }, next !== null),
  ];
  const paging = pages > 1 && [
    h("span", {}, `Page ${number(page)} of ${number(pages)}`),
    step("Page back", { page: page - 1, at: null }, page > 1),
    step("Page on", { page: page + 1, at: null }, page < pages),
  ];
  return h("nav.steps", { "aria-label": "In this document" }, h("span", {}, some(words, "word")), h("div", {}, marks), h("div", {}, paging));
}

/** Each line is an element of its own, so that an edit elsewhere leaves it, and a selection, alone. */
function prose({ text, marks, current }) {
  const lines = [{ text: "", parts: [] }];
  const add = (part, draw) => {
    lines.at(-1).text += part;
    lines.at(-1).parts.push(draw(part.replace(/[^\t\n]+/g, inert)));
  };
  cut(text, marks).forEach((part, at) => {
    const isCurrent = at % 2 && marks[at >> 1][2] === current;
    if (at % 2) return add(part, (it) => h(isCurrent ? "mark.sought" : "mark", { "aria-current": isCurrent || null }, it));
    part.split("\n").forEach((line, number) => {
      if (number) lines.push({ text: "", parts: [] });
      add(line, (it) => it);
    });
  });
  return h("div.prose", {}, keyed(lines, (it) => it.text, (it, key) => h("div", { key, dir: "auto" }, it.parts)));
}
