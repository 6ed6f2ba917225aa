// The commonest words, and the commonest sequences of words.

import { FILTER, here, isSet, taken } from "../address.js";
import { choice, numberBox } from "../controls.js";
import { h, number, rate } from "../dom.js";
import { linesLink, link, listed, wordLink } from "../links.js";
import { panel, table } from "../panels.js";

const LEAST = ["min_count", "min_documents"];

export const title = "N-grams";
export const parameters = ["size", "dispersion", ...LEAST, "top_from", "ngrams_from"];

export function view() {
  const size = here("size") ?? "2";
  const isWords = Number(size) === 1;
  const tools = [
    numberBox("Words in a row", "size", { min: 1, max: 50, placeholder: "2", parameters: (size) => ({ size, dispersion: null }) }),
    numberBox("Least count", "min_count", { placeholder: "1" }),
    numberBox("Least documents", "min_documents", { placeholder: "1" }),
    isWords && choice("Dispersion", "dispersion", [["", "Hidden"], ["true", "Shown"]]),
  ];
  const empty = isSet([...FILTER, ...LEAST]) ? "None passes the filter." : "There are none.";
  const [name, own, things] = isWords ? ["top", taken(["dispersion"]), "word"] : ["ngrams", { size }, "n-gram"];
  return [
    h("h1", {}, isWords ? "Words" : title),
    panel("Commonest first", name, { ...own, ...taken(LEAST), n: 50 }, list, { empty, tools, things }),
  ];
}

function list(rows) {
  const words = (row) => row.words ?? [row.word];
  return table(rows, (row) => row.ngram ?? row.word, {
    [rows[0]?.ngram ? "N-gram" : "Word"]: (row) => wordLink(...words(row)),
    "#Count": (row) => linesLink(row.count, listed(...words(row))),
    "#Documents": (row) => link("documents", listed(...words(row)), number(row.documents)),
    "#Per million": (row) => rate(row.per_million),
    "#Dispersion": rows[0]?.dispersion !== undefined && ((row) => number(row.dispersion, 2)),
  });
}
