// How are the fields, values and subfolders that exist offered, and made into a condition?

import { NARROWING, without } from "./address.js";
import { answer } from "./answers.js";
import { input, labelled, select } from "./controls.js";
import { number, redraw } from "./dom.js";

const OFFERED = 100;
const SIGNS = [
  ["===", "is"],
  ["!==", "is not"],
  ["=", "matches"],
  ["<", "is below"],
  ["<=", "is at most"],
  [">=", "is at least"],
  [">", "is above"],
];

/** What has been chosen or typed, and is not in the address yet. */
export const drafts = new Map();

export function draft(name, value) {
  drafts.set(name, value);
  redraw();
}

addEventListener("popstate", () => drafts.clear());

export const offered = (name, parameters) => answer(name, parameters, { aside: true }).data ?? [];
export const fields = () => offered("fields", without(NARROWING)).filter((it) => it.values);

/** The attributes of a box that asks for suggestions once it is entered, and as it is typed in. */
export const suggesting = (name) => ({
  onFocus: () => draft(name, ""),
  onInput: ({ target }) => draft(name, target.value),
});

export function folders(name, parameters) {
  const asked = { ...parameters, containing: drafts.get(name), n: OFFERED };
  return drafts.has(name) ? offered("folders", asked).map((it) => it.value) : [];
}

export function parsed(condition) {
  const found = condition?.match(/^(.+?)(!==|===)(.*)$/s) ?? condition?.match(/^(.+?)(!=|<=|>=|=|<|>)(.*)$/s);
  return { field: found?.[1], sign: found?.[2], value: found?.[3] };
}

export function described(condition) {
  const { field, sign, value } = parsed(condition);
  const words = Object.fromEntries([...SIGNS, ["!=", "does not match"]]);
  return field ? `${field} ${words[sign]} ${value || "(none)"}` : condition;
}

/** Two controls, NAME_sign and NAME. A field with few values has a menu of them. */
export function conditionControls(label, name, field, { sign: given, value } = {}, blank = "Choose…") {
  const sign = drafts.get(`${name}_sign`) ?? given ?? "===";
  const hasMenu = sign.endsWith("==") && fields().find((it) => it.field === field)?.values <= OFFERED;
  const values = offered("values", { field, containing: hasMenu ? "" : drafts.get(name), n: OFFERED });
  const menu = [["", blank], ...values.map((it) => [it.value, `${it.value} (${number(it.count)})`])];
  const placeholder = sign === "=" ? "a*, or a|b" : blank;
  return [
    labelled(label, select({ name: `${name}_sign` }, SIGNS, sign, (it) => draft(`${name}_sign`, it))),
    labelled(
      [label, " value"],
      hasMenu
        ? select({ name, key: field }, menu, value)
        : input({ name, key: field, placeholder, ...suggesting(name) }, value, values.map((it) => it.value)),
    ),
  ];
}

export const conditionFrom = (form, name, field) => (form[name] ? field + form[`${name}_sign`] + form[name] : null);
