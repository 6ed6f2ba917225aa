// How are questions asked and kept up to date? A view names those that it needs as it is drawn.
// An answer is asked for again when its stamp is not the pulse's, and dropped when no view wants it.

import { address, here, without, WORDING } from "./address.js";
import { redraw } from "./dom.js";
import { pulse } from "./pulse.js";

const AT_ONCE = 4; // a browser opens six connections, and the pulse must never wait for one
const REMEMBERED = 200;
const LATE_MILLISECONDS = 3000;
const VOLATILE_MILLISECONDS = 5000;
const ASIDE_MILLISECONDS = 20000; // for which one rests during a backlog
const WORDLESS = ["fields", "facts", "values", "folders", "files", "states", "records"];

const known = new Map();
let wanted = new Set();

export function question(name, parameters) {
  // The stop list follows a reader from view to view, and must not hide the word that they then ask for.
  const wording = WORDLESS.includes(name) ? without(WORDING) : { spare_typed: here("stop_words") && true };
  return address(`api/${name}`, { ...parameters, ...wording });
}

/**
 * What is known of an answer: `data`, `total` and `notes`, or `error`, or as yet none of them.
 * An `aside`, such as a list of suggestions, waits its turn and does not make the page late.
 */
export function answer(name, parameters, { aside = false } = {}) {
  const url = question(name, parameters);
  const found = known.get(url) ?? { url, notes: [], aside, currentAt: -Infinity };
  known.delete(url);
  known.set(url, found);
  wanted.add(found);
  if (found.stamp && found.stamp === pulse().stamp) found.currentAt = performance.now();
  return found;
}

export const isPending = (it) => !it.data && !it.error;
export const isLate = (it) => !isPending(it) && performance.now() - it.currentAt > LATE_MILLISECONDS;
export const isAny = (test) => [...wanted].some((it) => !it.aside && test(it));

/** Describe the page, and then ask what that turned out to need. */
export function asking(describe) {
  const before = wanted;
  wanted = new Set();
  const described = describe();
  for (const it of before) {
    if (wanted.has(it)) continue;
    it.request?.abort();
    it.request = it.isWatched = null;
  }
  for (const [url, it] of known) if (known.size > REMEMBERED && !wanted.has(it)) known.delete(url);
  const free = AT_ONCE - [...wanted].filter((it) => it.request).length;
  const due = [...wanted].filter(isDue).sort((one, other) => one.aside - other.aside);
  due.slice(0, free).forEach(load);
  return described;
}

function isDue(it) {
  const [now, { stamp, status }] = [performance.now(), pulse()];
  if (it.request || !stamp || it.askedAfter === pulse()) return false;
  if (it.stamp === stamp) return it.expiresAt < now;
  return !it.isWatched || !(status.backlog || it.error) || it.restsUntil < now;
}

async function load(it) {
  const [request, began, { stamp, pause_seconds }] = [new AbortController(), performance.now(), pulse()];
  // Many pages may watch one answer, so the server decides how often that is worked out again.
  const headers = it.isWatched ? { "Wordstorm-Refresh": "true" } : {};
  it.request = request;
  let found;
  try {
    found = await read(await fetch(it.url, { headers, signal: request.signal }), stamp, began);
    found.restsUntil = Math.max(found.restsUntil, began + (it.aside ? ASIDE_MILLISECONDS : 1500 * pause_seconds));
  } catch {
    found = {}; // the pulse says so, and it is asked again after the next
  }
  if (request.signal.aborted) return;
  if (found.stamp && found.stamp !== it.stamp) it.currentAt = performance.now();
  Object.assign(it, found, { request: null, askedAfter: pulse(), isWatched: it.isWatched || found.stamp });
  redraw();
}

async function read(response, stamp, began) {
  const header = (name) => response.headers.get(`Wordstorm-${name}`);
  const data = await response.json().catch((error) => {
    if (response.ok) throw error;
    return { error: `The server answered ${response.status} ${response.statusText}` };
  });
  const now = performance.now();
  if (!response.ok) {
    const restsUntil = now + 1000 + 10 * (now - began);
    const expiresAt = response.status === 400 ? Infinity : restsUntil;
    return { error: data.error, data: null, notes: [], stamp, restsUntil, expiresAt };
  }
  return {
    data,
    error: null,
    total: Number(header("Total") ?? data.length),
    notes: JSON.parse(header("Notes") ?? "[]"),
    stamp: header("Stamp"),
    restsUntil: now + 1000 * header("Rest"),
    expiresAt: header("Volatile") ? now + Math.max(VOLATILE_MILLISECONDS, 1000 * header("Rest")) : Infinity,
  };
}
