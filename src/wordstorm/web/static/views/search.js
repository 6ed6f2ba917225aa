// The documents that match a query best.

import { address, FILTER, here, isSet } from "../address.js";
import { form, input, labelled } from "../controls.js";
import { cut, h, inert, keyed, note, number } from "../dom.js";
import { documentLink } from "../links.js";
import { panel } from "../panels.js";

export const title = "Search";
export const parameters = ["query", "search_from"];

export function view() {
  const query = here("query");
  const box = input({ name: "query", placeholder: 'storm AND (rain OR "high wind") NOT tea*' }, query);
  const empty = isSet(FILTER)
    ? "No document that passes the filter matches."
    : "No document matches. Try fewer words, OR between them, or a wildcard*.";
  return [
    h("h1", {}, title),
    form("wide", (values) => address("search", values), "Search", labelled("Query", box)),
    query
      ? panel("Best matches", "search", { query, n: 20 }, (rows) => hits(rows, query), { empty, things: "document" })
      : note('Every word must match. OR, NOT, brackets, "a phrase" and wildcards* work too. Word forms are loose, unless you choose others.'),
  ];
}

function hits(rows, search) {
  function hit(row, key) {
    const snippet = cut(row.snippet, row.highlights).map((part, at) => (at % 2 ? h("mark", {}, inert(part)) : inert(part)));
    const score = h("span.score", { title: "BM25 score" }, number(row.score, 2));
    return h("li", { key }, h("div", {}, documentLink(row, { search, at: row.position }), score), h("p", { dir: "auto" }, snippet));
  }
  return h("ol.hits", {}, keyed(rows, (row) => row.document, hit));
}
