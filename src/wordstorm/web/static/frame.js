// What is around every view? The menu, the index and its state, notices, and the filter bar.

import { address, FILTER, go, here, names, NARROWING, viewName, without } from "./address.js";
import { isAny, isLate } from "./answers.js";
import { select } from "./controls.js";
import { h, note, own } from "./dom.js";
import { filterBar } from "./filters.js";
import { link } from "./links.js";
import { forgetNotes, worded } from "./notes.js";
import { pulse } from "./pulse.js";
import * as compare from "./views/compare.js";
import * as oneDocument from "./views/document.js";
import * as documents from "./views/documents.js";
import * as files from "./views/files.js";
import * as lines from "./views/lines.js";
import * as ngrams from "./views/ngrams.js";
import * as overview from "./views/overview.js";
import * as records from "./views/records.js";
import * as search from "./views/search.js";
import * as word from "./views/word.js";

// Each has `view`, the `parameters` that it reads, and a `title` if it is on the menu.
const VIEWS = { "": overview, word, ngrams, search, compare, documents, files, records, lines, document: oneDocument };
const STATES = {
  connecting: "Connecting…",
  live: "Live",
  updating: "Updating",
  starting: "Starting",
  stopped: "Stopped",
  missing: "No index",
  waiting: "Waiting",
  disconnected: "Disconnected",
  "shut-out": "Signed out",
};

export function frame() {
  forgetNotes();
  const { status, state: reported } = pulse();
  const content = status ? VIEWS[viewName()].view() : withoutAnIndex();
  const state = reported === "live" && isAny(isLate) ? "updating" : reported;
  const brand = h("span.brand", {}, h("img", { src: "static/icon.svg", alt: "", width: 20, height: 20 }), "wordstorm");
  const skip = (event) => event.preventDefault() || document.querySelector("main").focus();
  return [
    h("a.skip", { href: "#view", onClick: skip }, "Skip to the content"),
    h("header", {}, brand, menu(), indexes(), h(`span.pulse.is-${state}`, { role: "status" }, STATES[state])),
    status && filterBar(),
    h("div.notices", { role: "alert" }, notices().map((it) => h("p", {}, it))),
    h("main", { id: "view", key: viewName(), tabindex: -1 }, content),
  ];
}

function menu() {
  const hasRecords = pulse().status?.settings.record;
  const listed = Object.entries(VIEWS).filter(([name, it]) => it.title && (name !== "records" || hasRecords));
  const item = ([name, { title }]) => h("a", { href: address(name), "aria-current": name === viewName() ? "page" : null }, title);
  return h("nav", { "aria-label": "Views" }, listed.map(item));
}

const inIndex = (index) => ({ ...without(NARROWING), index });

function indexes() {
  const [known, current] = [pulse().indexes, here("index")];
  if (known.every((it) => it === current)) return h("span.index", {}, current && own(current));
  const change = (index) => go(address("", inIndex(index)));
  return h("span.index", {}, select({ "aria-label": "Index" }, known, current, change));
}

function notices() {
  const { state, problem, status, commands, password_variable: variable } = pulse();
  const read = ["index", ...FILTER, ...VIEWS[viewName()].parameters];
  const unknown = [...new Set(names())].filter((it) => !read.includes(it));
  const ofState = {
    disconnected: () => "The server does not answer, so these figures may be old. This page keeps trying.",
    "shut-out": () => ["The server no longer lets this browser in. ", h("a.reload", { href: location.href }, "Sign in again")],
    waiting: () => own(problem),
    stopped: () => [
      "Nothing is counting. To go on: ",
      h("code", {}, own(commands.run)),
      variable && [", with Redis's password in ", h("code", {}, variable), ". On a cluster, submit it again."],
    ],
  };
  return [
    ofState[state]?.(),
    unknown.length > 0 && ["This view does not know ", own(unknown.join(", ")), " in its address, and goes without."],
    ...(pulse().stamp ? status.problems.map(worded) : []),
  ].filter(Boolean);
}

function withoutAnIndex() {
  const [{ state, indexes }, name] = [pulse(), here("index")];
  if (state !== "missing") return h("h1", {}, STATES[state]);
  const others = indexes.map((it) => h("li", {}, link("", inIndex(it), own(it))));
  return [
    h("h1", {}, name ? ["There is no index “", own(name), "”"] : "There is no index yet"),
    others.length
      ? [note("It may have been dropped. These are the other indexes:"), h("ul", {}, others)]
      : note("Make one with ", h("code", {}, "wordstorm run FOLDER"), "."),
  ];
}
