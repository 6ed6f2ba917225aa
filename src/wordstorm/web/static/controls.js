// Which controls do views have? Each shows the address, and what is typed into it outlasts a redraw.

import { changed, go, here } from "./address.js";
import { h, inert } from "./dom.js";

/** Write into the element only when `value` itself has changed. */
const showing = (value) => (element) => {
  if (element && element.shown !== value) element.value = element.shown = value;
};

export const labelled = (label, control) => h("label", {}, h("span", {}, label), control);

export function input(attributes, value, suggestions) {
  const list = suggestions && `${attributes.name}-suggestions`;
  const options = suggestions?.map((it) => h("option", { key: it, value: it }));
  // Firefox does not always send `change` on Enter.
  const onKeyDown = (event) => event.key === "Enter" && !event.isComposing && attributes.onChange?.(event);
  return [
    h("input", { dir: "auto", autocomplete: "off", list, onKeyDown, ref: showing(value ?? ""), ...attributes }),
    list && h("datalist", { id: list }, options),
  ];
}

/** `options` are values, or pairs of a value and its text. */
export function select(attributes, options, value, change) {
  const pairs = options.map((it) => (Array.isArray(it) ? it : [it, it]));
  const chosen = value ?? pairs[0]?.[0] ?? "";
  if (!pairs.some(([it]) => it === chosen)) pairs.push([chosen, chosen]);
  const onChange = change && (({ target }) => change(target.value));
  const drawn = pairs.map(([it, text]) => h("option", { key: it, value: it }, inert(text)));
  return h("select", { ...attributes, ref: showing(chosen), onChange }, drawn);
}

/** A menu that sets one parameter of this view. `also` gives those that change with it. */
export function choice(label, name, options, also = () => ({})) {
  return labelled(label, select({ name }, options, here(name), (it) => go(changed({ [name]: it, ...also(it) }))));
}

/** A box that sets one parameter of this view. */
export function box(label, name, { suggestions, parameters = (it) => ({ [name]: it }), ...attributes } = {}) {
  const onChange = ({ target }) => target.reportValidity() && go(changed(parameters(target.value)));
  return labelled(label, input({ name, onChange, ...attributes }, here(name), suggestions));
}

export const numberBox = (label, name, attributes) => box(label, name, { type: "number", min: 0, ...attributes });

/** `destination` is given the form's values by name, and returns an address. */
export function form(kind, destination, action, ...fields) {
  function onSubmit(event) {
    event.preventDefault();
    const url = destination(Object.fromEntries(new FormData(event.target)), event.target);
    if (url) go(url);
  }
  return h(`form.${kind}`, { onSubmit }, ...fields, action && h("button", {}, action));
}
