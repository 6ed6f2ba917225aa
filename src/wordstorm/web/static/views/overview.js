// The first view: sizes, the files' states, the top words as they move, and what is rising.

import { here, isSet, FILTER } from "../address.js";
import { answer } from "../answers.js";
import { bars, briefly } from "../charts.js";
import { h, note, number, own, some } from "../dom.js";
import { ANY_WORD, linesLink, link, listed, wordLink } from "../links.js";
import { panel, table } from "../panels.js";
import { pulse } from "../pulse.js";
import { stateCounts } from "./files.js";

export const title = "Overview";
export const parameters = ["rising_from"];

export function view() {
  const { status } = pulse();
  const drop = ["No words yet. Drop a text file into ", h("code", {}, own(status.folder)), "."];
  const empty = status.words ? "No word passes the filter." : drop;
  const quiet = "Nothing is rising. Words show here when new text differs from older text.";
  const top = panel("Top words", "top", { n: 20 }, bars, { empty, tools: link("ngrams", { size: 1 }, "All words") });
  const rising = panel("Rising", "rising", { n: 12 }, risingWords, { empty: quiet, things: "word" });
  return [h("h1.unseen", {}, title), tiles(), fileStates(), h("div.split", {}, top, rising)];
}

function sizes() {
  if (!isSet(FILTER)) return pulse().status;
  const total = (name) => answer(name, { n: 1, offset: 0 }).total;
  return { words: answer("count", ANY_WORD).data?.[0].count, distinct_words: total("top"), documents: total("documents") };
}

function tiles() {
  const [{ words, distinct_words, documents }, { status, rate }] = [sizes(), pulse()];
  const tile = (name, value, ...to) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value == null ? "…" : to.length ? link(...to, number(value)) : number(value)));
  return h(
    "dl.tiles",
    {},
    tile(here("stop_words") ? "Words, less stop words" : "Words", words, "lines", ANY_WORD),
    tile("Distinct words", distinct_words, "ngrams", { size: 1 }),
    tile("Documents", documents, "documents", {}),
    tile("Words per second", rate),
    tile("Backlog", status.backlog),
  );
}

function fileStates() {
  const counts = Object.entries(stateCounts()).filter(([, count]) => count);
  const state = ([state, count]) => h(`li.${state}`, { key: state }, link("files", { state }, `${number(count)} ${state}`));
  const gone = Object.fromEntries(counts).gone;
  const advice = gone && [
    `${some(gone, "file")} left the folder and ${gone === 1 ? "is" : "are"} still counted. To take one out: `,
    h("code", {}, own(`${pulse().commands.forget} FILE`)),
  ];
  return counts.length > 0 && h("div.states", {}, h("span", {}, "Files:"), h("ul", {}, counts.map(state)), advice && note(advice));
}

function risingWords(rows) {
  const start = rows[0]?.start;
  // Since sets the window here, so the earlier text is outside the filter.
  const during = (period) => ({ since: null, period });
  return [
    table(rows, (row) => row.word, {
      Word: (row) => wordLink(row.word),
      "#Lately": (row) => linesLink(row.count, listed(row.word), during(`${start}/`)),
      "#Before": (row) => linesLink(row.other_count, listed(row.word), during(`/${start}`)),
    }),
    start && note(`The text since ${briefly([start])}, against all before it.`),
  ];
}
