// The words that mark some documents against others. Each side is a subfolder, or a field's value.

import { adding, address, every, here, NARROWING, taken, without } from "../address.js";
import { form, input, labelled, select } from "../controls.js";
import { h, note, number, rate, some } from "../dom.js";
import { linesLink, listed, wordLink } from "../links.js";
import { panel, table } from "../panels.js";
import { pulse } from "../pulse.js";
import { conditionControls, conditionFrom, draft, drafts, fields, folders, parsed, suggesting } from "../values.js";

const SIDES = ["glob", "part", "other", "against", "against_index"];

export const title = "Compare";
export const parameters = [...SIDES, "compare_from"];

export function view() {
  return [h("h1", {}, title), sides(), result()];
}

function sides() {
  const field = drafts.get("compare") ?? parsed(here("part")).field ?? "";
  const kinds = [["", "Subfolder or name"], ...fields().map((it) => it.field)];
  const others = pulse().indexes.filter((it) => it !== here("index"));
  const named = (label, name, placeholder) =>
    labelled(label, input({ name, placeholder, ...suggesting(name) }, here(name), folders(name)));
  const valued = (label, name, blank) =>
    conditionControls(label, name, field, parsed(here(name)).field === field ? parsed(here(name)) : {}, blank);

  function destination(values) {
    const { glob, other, against_index } = values;
    const [part, against] = ["part", "against"].map((it) => conditionFrom(values, it, field));
    return address("compare", { glob, other, part, against, against_index });
  }

  return form(
    "wide",
    destination,
    "Compare",
    labelled("Compare by", select({}, kinds, field, (it) => draft("compare", it))),
    field ? valued("Here", "part") : named("Here", "glob", "letters/"),
    field ? valued("There", "against", "all the rest") : named("There", "other", "all the rest"),
    others.length > 0 && labelled("There is in", select({ name: "against_index" }, [["", "this index"], ...others], here("against_index"))),
  );
}

function result() {
  if (!here("glob") && !here("part") && !here("against_index")) {
    return note("Choose some documents, to see which words mark them. A name may have a *, which also crosses folders.");
  }
  // No filter could say "all but those that meet both", to open the other side's lines with.
  if (every("glob").length + every("part").length > 1) {
    return h("p.error", {}, "Here can be one subfolder or one value. Put any other condition in the filter.");
  }
  const words = (rows) =>
    table(rows, (row) => row.word, {
      Word: (row) => wordLink(row.word),
      "#Here": (row) => linesLink(row.count, listed(row.word), within("glob", "part")),
      "#There": (row) => linesLink(row.other_count, listed(row.word), there()),
      "#Here, per million": (row) => rate(row.per_million),
      "#There, per million": (row) => rate(row.other_per_million),
      "#Log-likelihood": (row) => number(row.log_likelihood, 1),
      "#Log ratio": (row) => number(row.log_ratio, 2),
    });
  const list = (rows) => [words(rows), note(sizes(rows), "The words that most mark Here come first. Those that most mark There are on the last page.")];
  return panel("Key words", "compare", { ...taken(SIDES), n: 25 }, list, { empty: "Every word here is a stop word.", things: "word" });
}

/** A count and its rate give the size of a side. */
function sizes(rows) {
  const size = (side, count, rate) => {
    const row = rows.find((it) => it[count]);
    return row && `${side} has ${some(Math.round((1e6 * row[count]) / row[rate]), "word")}. `;
  };
  return [size("Here", "count", "per_million"), size("There", "other_count", "other_per_million")];
}

/** The filter, narrowed to one side. A second `in` would widen it. */
function within(glob, part) {
  return { ...adding(here("in") ? "also_in" : "in", here(glob)), where: [...every("where"), ...every(part)] };
}

function there() {
  const index = here("against_index");
  if (index) return { ...without(NARROWING), index, in: here("other"), where: every("against") };
  return { ...within("other", "against"), ...adding("not_in", here("glob")), ...adding("not_where", here("part")) };
}
