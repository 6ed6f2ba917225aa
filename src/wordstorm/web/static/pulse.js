// Is the server there, and has the index changed? This is all that an idle page asks.

import { here } from "./address.js";
import { redraw } from "./dom.js";

const PAGE = Math.random().toString(36).slice(2); // by which the server counts the pages that are open
const PATIENCE_MILLISECONDS = 4000;
const RATE_MILLISECONDS = 7000;

let latest = { state: "connecting", indexes: [] };
let timer, asking;
let samples = [];

/** The latest reading of the index in the address. Its `stamp` moves with the change counter. */
export const pulse = () => (latest.index === here("index") ? latest : { state: "connecting", indexes: latest.indexes });

export async function poll() {
  clearTimeout(timer);
  const [index, own] = [here("index"), (asking = {})];
  const found = await read(index);
  if (own !== asking) return;
  // An address that names no index keeps the one that it first showed.
  if (!here("index") && !index && found.status) history.replaceState(history.state, "", pinned(found.status.index));
  const isSame = index === latest.index;
  // While nothing is known, what was known stays on the page, under a notice.
  const kept = isSame && !found.status && found.state !== "missing" ? { ...latest, stamp: null } : { indexes: [] };
  if (!isSame) samples = [];
  latest = { ...kept, ...found, index: index ?? found.status?.index, rate: found.status && rate(found.status.words) };
  latest.status ??= kept.status;
  redraw();
  if (!document.hidden) timer = setTimeout(poll, 1000 * (found.pause_seconds ?? 1));
}

function pinned(index) {
  const url = new URL(location.href);
  url.searchParams.set("index", index);
  return url;
}

async function read(index) {
  try {
    const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
    const response = await fetch(`./api/pulse?${new URLSearchParams({ page: PAGE, ...(index && { index }) })}`, { signal });
    if (response.status === 401) return { state: "shut-out" };
    return response.ok ? await response.json() : { state: "disconnected" };
  } catch {
    return { state: "disconnected" };
  }
}

function rate(words) {
  const now = performance.now();
  samples = [...samples.filter(([then]) => then > now - RATE_MILLISECONDS), [now, words]];
  const [then, before] = samples[0];
  return now > then ? Math.max(0, Math.round((1000 * (words - before)) / (now - then))) : 0;
}

document.addEventListener("visibilitychange", () => document.hidden || poll());
