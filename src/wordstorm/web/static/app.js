// Which view is shown, and how does it stay live?

import { address, ask, go, here } from "./address.js";
import { fill, h, own } from "./dom.js";
import { files, records } from "./files.js";
import { overview } from "./overview.js";
import { compare, document as documentView, search } from "./texts.js";
import { word } from "./word.js";

const POLL_MILLISECONDS = 600;
const VIEWS = {
  "/": [overview, "Overview"],
  "/word": [word, "Word"],
  "/search": [search, "Search"],
  "/compare": [compare, "Compare"],
  "/files": [files, "Files"],
  "/records": [records, "Records"],
  "/document": [documentView],
};

const element = (id) => document.getElementById(id);
let latest, version, frame, shown, timer;

function render() {
  const [view] = VIEWS[location.pathname];
  const focused = document.activeElement.id;
  const subject = JSON.stringify([location.pathname, here().word, here().name, here().in]);
  const moved = shown !== undefined && shown !== subject;
  shown = subject;
  // A view that is only being adjusted keeps its place while its cards load again.
  element("view").style.minHeight = moved ? "" : `${scrollY && scrollY + innerHeight}px`;
  fill(element("view"), view());
  document.title = `${element("view").querySelector("h1").textContent} · wordstorm`;
  if (moved) scrollTo(0, 0);
  (moved ? element("view") : element(focused))?.focus({ preventScroll: true });
  frame = undefined;
  poll();
}

function drawFrame(problem) {
  const { status, indexes = [], has_records } = latest ?? {};
  const notices = problem ? [problem] : [...status.problems];
  if (!problem && !status.running) notices.push(`Nothing is counting. To go on: wordstorm run ${status.folder}`);
  const state = problem ? "Disconnected" : status.running ? "Live" : "Stopped";
  const described = JSON.stringify([notices, state, indexes, has_records, status?.index]);
  if (described === frame) return;
  frame = described;
  const listed = Object.entries(VIEWS).filter(([to, [, name]]) => name && (to !== "/records" || has_records));
  const current = (to) => to === location.pathname && "page";
  fill(element("nav"), listed.map(([to, [, name]]) => h("a", { href: address(to), "aria-current": current(to) }, name)));
  const options = indexes.map((name) => h("option", { selected: name === status.index }, name));
  const change = ({ target }) => go(address("/", { index: target.value }));
  fill(element("indexes"), indexes.length > 1 ? h("select", { "aria-label": "Index", change }, options) : indexes);
  fill(element("pulse"), state);
  element("pulse").className = `pulse ${state.toLowerCase()}-now`;
  fill(element("notices"), notices.map((text) => h("p", {}, own(text))));
}

async function poll() {
  const asked = location.href;
  let problem;
  try {
    const answer = await ask("overview");
    if (asked !== location.href) return;
    const { words, distinct_words, files } = (latest = answer).status;
    const now = JSON.stringify([words, distinct_words, files]);
    const detail = { ...answer, changed: version !== undefined && version !== now };
    version = now;
    for (const part of document.querySelectorAll(".live")) part.dispatchEvent(new CustomEvent("overview", { detail }));
  } catch (error) {
    problem = error.message;
  }
  drawFrame(problem);
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(poll, POLL_MILLISECONDS);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a:not([download]):not(.skip)");
  if (link && !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    go(link.href);
  }
});
document.addEventListener("visibilitychange", poll);
addEventListener("popstate", render);
render();
