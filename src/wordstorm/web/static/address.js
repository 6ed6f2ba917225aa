// Where are we? All of a view's state is in its address, which is relative, for proxies' sake.

export const NARROWING = ["in", "also_in", "not_in", "named", "id", "where", "not_where", "since", "until", "by"];
export const WORDING = ["match", "language", "stop_words"];
export const FILTER = [...NARROWING, ...WORDING];

export const viewName = () => location.pathname.split("/").pop();
export const names = () => [...new URLSearchParams(location.search).keys()];
export const every = (name) => new URLSearchParams(location.search).getAll(name).filter(Boolean);
export const here = (name) => every(name)[0];
export const taken = (wanted) => Object.fromEntries(wanted.map((name) => [name, every(name)]));
export const without = (unwanted) => Object.fromEntries(unwanted.map((name) => [name, null]));
export const isSet = (wanted) => wanted.some((name) => name !== "by" && here(name));

/** A view's address, with the index and the filter. A list repeats its name, and null leaves it out. */
export function address(path, parameters = {}) {
  const all = Object.entries({ ...parameters, ...taken(["index", ...FILTER]), ...parameters });
  const pairs = all.flatMap(([name, values]) => [values].flat().map((it) => [name, it]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return query.size ? `./${path}?${query}` : `./${path}`;
}

/** This view's address, with some parameters changed. Its lists start again, unless one is paged. */
export function changed(parameters) {
  const isOffset = (name) => name.endsWith("_from");
  const isPaging = Object.keys(parameters).some(isOffset);
  return address(viewName(), { ...taken(names().filter((it) => isPaging || !isOffset(it))), ...parameters });
}

/** Parameters that narrow the filter further, and replace nothing in it. */
export const adding = (name, value) => ({ [name]: value ? [...new Set([...every(name), value])] : every(name) });

export const go = (url) => dispatchEvent(new CustomEvent("go", { detail: url }));
