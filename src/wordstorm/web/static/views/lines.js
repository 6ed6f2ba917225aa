// A concordance: the lines behind a number, each of which opens its document at that place.

import { changed, every, go, here, taken, without } from "../address.js";
import { briefly } from "../charts.js";
import { labelled, numberBox, select } from "../controls.js";
import { cut, h, inert, keyed, note, number, own } from "../dom.js";
import { documentLink, link, SOUGHT, sought, spelled } from "../links.js";
import { panel } from "../panels.js";

const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}]/u;
const CHOSEN = ["period", "spelled", "near", "left", "right"];
const PLACES = [
  ...[3, 2, 1].map((it) => [`L${it}`, `${it} before`]),
  ["M", "the match"],
  ...[1, 2, 3].map((it) => [`R${it}`, `${it} after`]),
];
const SORT_KEYS = 3;

export const ORDER = ["sort", "sample", "seed"];
export const parameters = [...SOUGHT, ...CHOSEN, ...ORDER, "kwic_from"];

export function view() {
  const what = sought();
  if (!what) return [h("h1", {}, "Lines"), note("Choose a number in any view, or ", link("word", {}, "look up a word"), ".")];
  const more = [link("word", what, "Its trend, documents and collocates")];
  if (CHOSEN.some(here)) more.unshift(h("a", { href: changed(without(CHOSEN)) }, "All its lines"), " · ");
  return [
    h("h1", {}, "Lines of ", what.any ? "every word" : ["“", own(spelled(what)), "”"]),
    note(near(), period(), here("spelled") && ["Those that are “", own(every("spelled").join(" ")), "”. "], ...more),
    linesPanel(what, taken(CHOSEN)),
  ];
}

function near() {
  const window = here("left") && here("right") && `, up to ${here("left")} words before it and ${here("right")} after`;
  return here("near") && ["One line for each “", own(here("near")), "” near it", window, ". "];
}

function period() {
  const [start, end] = here("period")?.split("/") ?? [];
  const times = briefly([start, end].filter(Boolean)).map(own);
  return times.length > 0 && [start ? ["From ", times[0]] : "From", end && [start ? " until " : " before ", times.at(-1)], ". "];
}

export function linesPanel(what, chosen) {
  const { word: query, ...others } = what;
  const asked = { query, ...others, ...chosen, ...taken(ORDER), width: 80, n: 50 };
  const sampled = (it) => ({ sample: it, ...(!it && { seed: null }) });
  const tools = [
    sortKeys(),
    numberBox("Sample", "sample", { min: 1, placeholder: "all", parameters: sampled }),
    here("sample") && numberBox("Seed", "seed", { placeholder: "0" }),
  ];
  return panel("In context", "kwic", asked, (rows) => lines(rows, what), { empty: "There are no such lines.", tools, things: "line" });
}

function sortKeys() {
  const keys = here("sort")?.split(",") ?? [];
  const menus = keys.every((it) => /^[LRM]/.test(it)) ? Math.min(keys.length + 1, SORT_KEYS) : 1;
  const first = [["", "document"], ["left", "all before"], ["right", "all after"], ...PLACES];
  return Array.from({ length: menus }, (_, at) => {
    const change = (key) => go(changed({ sort: [...keys.slice(0, at), key].filter(Boolean).join(",") }));
    return labelled(at ? "Then by" : "Sort by", select({}, at ? [["", "document"], ...PLACES] : first, keys[at], change));
  });
}

/** One side of a line, in which a collocate is marked if its span, from `origin`, falls there. */
function side(text, span, origin) {
  const [start, end] = span?.map((it) => it - origin) ?? [];
  if (!(start >= 0 && end <= [...text].length)) return inert(text);
  const [before, word, after] = cut(text, [[start, end]]).map(inert);
  return [before, h("b.near", {}, word), after];
}

function lines(rows, what) {
  const open = ({ target, currentTarget }) =>
    getSelection().isCollapsed && !target.closest("a") && go(currentTarget.querySelector("a").href);
  const line = (row, key) =>
    h(
      "li",
      { key, onClick: open },
      h(
        "span.line",
        { dir: RIGHT_TO_LEFT.test(row.match) ? "rtl" : "ltr" },
        h("span.before", {}, h("span", {}, side(row.left, row.near, -[...row.left].length))),
        h("mark", {}, inert(row.match)),
        h("span.after", {}, side(row.right, row.near, [...row.match].length)),
      ),
      documentLink(row, { ...what, at: row.position }, [own(row.document), h("span.where", {}, `line ${number(row.line)}`)]),
    );
  return h("ol.lines", {}, keyed(rows, (row) => [row.document, row.left, row.match].join("\n"), line));
}
