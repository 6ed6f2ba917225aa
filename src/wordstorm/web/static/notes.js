// How are the server's notes and errors shown? They name options, and the page has controls.

import { NARROWING, without } from "./address.js";
import { h, inert } from "./dom.js";
import { link } from "./links.js";

const CONTROLS = {
  "--in": "Subfolder",
  "--not-in": "Not in",
  "--where": "Field",
  not_where: "Field",
  "--part": "Field",
  "--against": "Field",
  "--since": "Since",
  "--until": "Until",
  "--by date": "Time by “Date”",
  "--match loose": "Word forms “Loose”",
  "--match stem": "Word forms “Stems”",
  "--language": "Language",
  "--every": "Every",
  "--group": "The field",
  "--sample": "Sample",
  "--window": "The window",
  "--min-count": "Least count",
  "--min-documents": "Least documents",
};
// What stands in quotes is the user's own, and is passed over.
const OPTION = new RegExp(`(?<!\\w)'.*?'(?!\\w)|(${Object.keys(CONTROLS).join("|")})(?![\\w-])`, "g");

let said = new Set();

export function worded(text) {
  return text.split(/`(wordstorm [^`]*|run [^`]*)`/).map((part, at) => {
    if (at % 2 === 0) return inert(part.replace(OPTION, (all, option) => CONTROLS[option] ?? all));
    const [isFiles, state] = part.match(/^wordstorm files(?: --state (\w+))?$/) ?? [];
    return isFiles ? link("files", { ...without(NARROWING), state }, "Files") : h("code", {}, inert(part));
  });
}

/** Several answers of one view often have the same note. It is shown with the first. */
export function notesOf({ notes }) {
  const fresh = notes.filter((it) => !said.has(it));
  said = new Set([...said, ...fresh]);
  return fresh.length > 0 && h("ul.notes", {}, fresh.map((it) => h("li", {}, worded(it))));
}

export const forgetNotes = () => said.clear();
