// When is the page drawn, and where does the reader land after a link, or after Back?

import { every, go, here, viewName } from "./address.js";
import { asking, isAny, isPending } from "./answers.js";
import { render } from "./dom.js";
import { frame } from "./frame.js";
import { currentPlace, keepingPlace, returnTo } from "./place.js";
import { poll, pulse } from "./pulse.js";

const main = () => document.querySelector("main");
const subject = () => JSON.stringify([viewName(), ...["index", "listed", "name", "page"].map(every), here("word")]);

let entry; // of the browser's history
let arrive; // what is left to do once the view has its answers

function draw() {
  keepingPlace(() => render(asking(frame), document.getElementById("page")));
  document.title = `${document.querySelector("h1").textContent} · wordstorm`;
  if (arrive && pulse().state !== "connecting" && !isAny(isPending)) {
    main().style.minHeight = "";
    arrive();
    arrive = null;
  }
}

function leave() {
  try {
    sessionStorage.setItem(entry, JSON.stringify(currentPlace()));
  } catch {
    sessionStorage.clear(); // it is full
  }
}

function enter() {
  if (!history.state) history.replaceState(`place ${Math.random()}`, "");
  const place = JSON.parse(sessionStorage.getItem((entry = history.state)));
  arrive = place ? () => returnTo(place) : showSought;
  if (pulse().state === "connecting") poll();
  draw();
}

function showSought() {
  main().querySelector(".sought")?.scrollIntoView({ block: "center" });
}

function follow({ detail: url }) {
  if (new URL(url, location.href).href === location.href) return;
  const [before, focused] = [subject(), document.activeElement];
  leave();
  history.pushState(null, "", url);
  const isNew = subject() !== before;
  // A view that is only being adjusted keeps its height while its cards load again.
  main().style.minHeight = isNew ? "" : `${main().offsetHeight}px`;
  if (isNew) scrollTo(0, 0);
  enter();
  if (isNew && !(focused.isConnected && focused.closest("form, select, .steps"))) main().focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([download], .skip, .reload)");
  if (link && !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    if (link.ariaDisabled !== "true") go(link.href);
  }
});
addEventListener("go", follow);
addEventListener("redraw", draw);
addEventListener("pagehide", leave);
addEventListener("popstate", () => {
  leave();
  enter();
});
history.scrollRestoration = "manual";
enter();
