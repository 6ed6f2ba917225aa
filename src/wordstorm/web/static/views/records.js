// The records that were pulled out of pages, by key.

import { address, here, isSet, NARROWING, WORDING } from "../address.js";
import { form, input, labelled } from "../controls.js";
import { h, note, own } from "../dom.js";
import { panel, table } from "../panels.js";
import { pulse } from "../pulse.js";

export const title = "Records";
export const parameters = ["key", "records_from"];

export function view() {
  const key = here("key");
  const grouped = (rows) =>
    table(rows, (row) => row.key, {
      Key: (row) => own(row.key),
      Values: (row) => row.values.map((value) => h("div", {}, own(value))),
    });
  return [
    h("h1", {}, title),
    form("wide", (values) => address("records", values), "Show", labelled("Key", input({ name: "key", placeholder: "any" }, key))),
    isSet(WORDING) && note("Records are shown whole, so word forms and stop words change nothing here."),
    panel("By key", "records", { key, n: 100 }, grouped, { empty: emptiness(key), things: "key" }),
  ];
}

function emptiness(key) {
  if (!pulse().status.settings.record) return "No records. They come from pages, when the index is run with --record, --key and --value.";
  const filtered = isSet(NARROWING) ? " in what passes the filter" : "";
  return key ? ["No record has the key “", own(key), `”${filtered}. A key must match whole.`] : `No page has a record${filtered}.`;
}
