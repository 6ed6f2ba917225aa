// Documents one by one: all of them, or those that have a pattern.

import { FILTER, here, isSet } from "../address.js";
import { h, number, own, rate } from "../dom.js";
import { ANY_WORD, documentLink, linesLink, SOUGHT, sought, spelled } from "../links.js";
import { panel, table } from "../panels.js";

export const title = "Documents";
export const parameters = [...SOUGHT, "documents_from"];

export function view() {
  const what = sought();
  return [h("h1", {}, title, what && [" with “", own(spelled(what)), "”"]), documentsPanel(what, 50)];
}

export function documentsPanel(what, n) {
  const counted = what ? "#Count" : here("stop_words") ? "#Words, less stop words" : "#Words";
  const list = (rows) =>
    table(rows, (row) => row.document, {
      Document: (row) => documentLink(row, what),
      [counted]: (row) => linesLink(row.count, what ?? ANY_WORD, { named: row.document, id: row.id }),
      "#Per million": what && ((row) => rate(row.per_million)),
    });
  const empty = what ? "No document has it here." : isSet(FILTER) ? "No document passes the filter." : "There are no documents yet.";
  return panel("Documents", "documents", { ...what, n }, list, { empty, things: "document" });
}
