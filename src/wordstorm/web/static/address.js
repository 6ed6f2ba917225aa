// Where are we, and how is the server asked? All of a view's state is in its URL.

const CARRIED = ["index", "stop_words"];

export const here = () => Object.fromEntries(new URLSearchParams(location.search));

export function address(path, parameters = {}) {
  const carried = Object.entries(here()).filter(([name]) => CARRIED.includes(name));
  const all = Object.entries({ ...Object.fromEntries(carried), ...parameters });
  const query = new URLSearchParams(all.filter(([, value]) => value != null && value !== ""));
  return query.size ? `${path}?${query}` : path;
}

/** This view's address, with some of its parameters changed. */
export const changed = (parameters) => address(location.pathname, { ...here(), ...parameters });

export function go(url) {
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

export async function ask(name, parameters) {
  const response = await fetch(address(`/api/${name}`, parameters)).catch(() => {
    throw new Error("Disconnected. Check that wordstorm is still serving; this page keeps trying.");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
