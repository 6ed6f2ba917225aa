// The first view: totals, the top words as they move, and what is rising.

import { bars } from "./charts.js";
import { fill, h, number, own } from "./dom.js";
import { card, csv, link, note, stopWordSwitch, table, wordLink } from "./parts.js";

const RATE_MILLISECONDS = 4000;

export function overview() {
  const [list, updateBars] = bars();
  const [tiles, hint, rising] = [h("dl.tiles"), h("div", {}, note("Loading…")), h("div.body")];
  const samples = [];
  const shown = {};

  function redraw(name, element, from, draw) {
    if (shown[name] !== JSON.stringify(from)) fill(element, draw());
    shown[name] = JSON.stringify(from);
  }

  function rate(words) {
    const now = performance.now();
    samples.push([now, words]);
    while (samples[0][0] < now - RATE_MILLISECONDS) samples.shift();
    const [then, before] = samples[0];
    return now > then ? Math.max(0, Math.round((1000 * (words - before)) / (now - then))) : 0;
  }

  function update({ detail: { status, top, rising: risen } }) {
    const speed = rate(status.words);
    redraw("tiles", tiles, [status.words, status.files, status.backlog, speed], () => totals(status, speed));
    updateBars(top);
    redraw("hint", hint, top.length, () => top.length === 0 && emptiness(status));
    redraw("rising", rising, risen, () => risingWords(risen));
  }

  return h(
    "div.live",
    { overview: update },
    h("h1.unseen", {}, "Overview"),
    tiles,
    h(
      "div.split",
      {},
      card("Top words", h("div.body", {}, hint, list), stopWordSwitch(), csv("top")),
      card("Rising", rising, csv("rising")),
    ),
  );
}

function totals(status, speed) {
  const tile = (name, value) => h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return [
    tile("Words", number(status.words)),
    tile("Distinct words", number(status.distinct_words)),
    tile("Documents", link("/files", {}, number(status.documents))),
    tile("Words per second", number(speed)),
    tile("Backlog", link("/files", { state: "waiting" }, number(status.backlog))),
    tile("Failed files", link("/files", { state: "failed" }, number(status.files.failed))),
  ];
}

function emptiness(status) {
  if (status.words) return note("Every word so far is a stop word.");
  return note("No words yet. Drop a text file into ", h("code", {}, own(status.folder)), ".");
}

function risingWords(rows) {
  if (!rows) return note("Working it out…");
  if (!rows.length) return note("Nothing is rising. Words show here when new text differs from older text.");
  return [
    table(rows, {
      Word: (row) => wordLink(row.word),
      "#Lately": (row) => wordLink(row.word, {}, number(row.count)),
      "#Before": (row) => wordLink(row.word, {}, number(row.other_count)),
    }),
    note("The latest tenth of the time that the text spans, against all before it."),
  ];
}
