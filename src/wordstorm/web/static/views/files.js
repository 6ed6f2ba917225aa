// Every file's receipt.

import { changed, here, isSet, NARROWING, WORDING } from "../address.js";
import { answer } from "../answers.js";
import { box } from "../controls.js";
import { h, note, number, own } from "../dom.js";
import { documentLink } from "../links.js";
import { panel, table } from "../panels.js";
import { pulse } from "../pulse.js";

export const title = "Files";
export const parameters = ["state", "path", "files_from"];

/** How many files are in each state. The pulse knows, unless only some are meant. */
export function stateCounts(name) {
  const all = pulse().status.files;
  if (!name && !isSet(NARROWING)) return all;
  const found = answer("states", { name }).data;
  return Object.fromEntries(Object.keys(all).map((state) => [state, found?.find((it) => it.value === state).count]));
}

export function view() {
  const [state, name] = [here("state"), here("path")];
  const counts = stateCounts(name);
  const all = Object.values(counts).reduce((sum, it) => sum + it);
  const chip = ([value, count]) =>
    h("a.chip", { href: changed({ state: value }), "aria-current": value === (state ?? "") || null }, `${count >= 0 ? number(count) : "…"} ${value || "in all"}`);
  const tools = [box("Name has", "path", { type: "search" }), h("span.chips", {}, [["", all], ...Object.entries(counts)].map(chip))];
  const which = [state && `is ${state}`, name && `has “${name}” in its name`, isSet(NARROWING) && "passes the filter"].filter(Boolean);
  const empty = which.length ? own(`No file ${which.join(" and ")}.`) : "No files yet. Drop one into the folder.";
  return [
    h("h1", {}, title),
    isSet(WORDING) && note("A receipt is of a whole file, so word forms and stop words change nothing here."),
    panel("Receipts", "files", { state, name, n: 100 }, receipts, { empty, tools, things: "file" }),
  ];
}

function receipts(rows) {
  const forget = (path) => `${pulse().commands.forget} '${path.replaceAll("'", "'\\''")}'`;
  const file = ({ path, state, reason, words, encoding }) => [
    words ? documentLink({ document: path }) : own(path),
    encoding && h("span.where", {}, encoding),
    reason && h("p.reason", {}, own(reason)),
    state === "gone" && h("p.reason", {}, "It is still counted. To take it out: ", h("code", {}, own(forget(path)))),
  ];
  return table(rows, (row) => row.path, {
    File: file,
    State: (row) => h(`span.${row.state}`, {}, row.state),
    "#Words": (row) => (row.words ? documentLink({ document: row.path }, {}, number(row.words)) : "0"),
  });
}
