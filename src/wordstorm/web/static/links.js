// What does a word or a number lead to? Each link has the filter, and what else makes it exact.

import { address, every, here } from "./address.js";
import { h, number, own } from "./dom.js";

export const SOUGHT = ["word", "listed", "any"];

export const link = (view, parameters, ...text) => h("a", { href: address(view, parameters) }, ...text);

/**
 * The parameters for a row of a list, which are some words. As a pattern they could mean more:
 * `why?` has a wildcard, and loosely `io` is in `java.io` too.
 */
export function listed(...words) {
  const isPlain = words.length === 1 && /^[a-z0-9]+$/.test(words[0]) && (here("match") ?? "exact") === "exact";
  return isPlain ? { word: words[0] } : { listed: words };
}

export const ANY_WORD = { any: true };

/** What this view's address asks about, if anything. */
export function sought() {
  if (here("any")) return ANY_WORD;
  return here("listed") ? { listed: every("listed") } : here("word") && { word: here("word") };
}

export const spelled = (it) => (it.any ? "*" : (it.listed?.join(" ") ?? it.word));

export const wordLink = (...words) => link("word", listed(...words), own(words.join(" ")));

/** A count, which opens one line for each thing that it counts. */
export const linesLink = (count, what, more) => (count ? link("lines", { ...what, ...more }, number(count)) : "0");

export const documentLink = ({ document, id }, more, text = own(document)) =>
  link("document", { name: document, copy: id, ...more }, text);
