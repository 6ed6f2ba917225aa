// How does a reader keep their place? Focus, selection and scroll outlast an update, and Back.

const CONTROLS = "a[href], button, input, select, summary";

const selected = () => {
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = getSelection();
  return isCollapsed ? null : [anchorNode, anchorOffset, focusNode, focusOffset];
};

function select([anchor, anchorOffset, focus, focusOffset]) {
  const within = (node, offset) => Math.min(offset, node.length ?? node.childNodes.length);
  if (!anchor?.isConnected || !focus?.isConnected) return;
  getSelection().setBaseAndExtent(anchor, within(anchor, anchorOffset), focus, within(focus, focusOffset));
}

/** A browser takes both from a node that is moved. If the focused row has left, the next gets it. */
export function keepingPlace(update) {
  const [focused, selection] = [document.activeElement, selected()];
  const region = focused.closest("section, main");
  const controls = () => [...(region?.querySelectorAll(CONTROLS) ?? [])];
  const place = controls().indexOf(focused);
  update();
  if (document.activeElement !== focused) {
    (focused.isConnected ? focused : (controls()[place] ?? controls().at(-1)))?.focus({ preventScroll: true });
  }
  if (selection?.some((it, at) => it !== selected()?.[at])) select(selection);
}

const pathTo = (node) =>
  node?.parentNode ? [...pathTo(node.parentNode), [...node.parentNode.childNodes].indexOf(node)] : [];
const nodeAt = (path) => path.reduce((node, at) => node?.childNodes[at], document);

/** Where the reader is, in a form that can be stored. */
export function currentPlace() {
  const selection = selected()?.map((it, at) => (at % 2 ? it : pathTo(it)));
  return { scroll: scrollY, focus: pathTo(document.activeElement), selection };
}

export function returnTo({ scroll, focus, selection }) {
  nodeAt(focus)?.focus?.({ preventScroll: true });
  if (selection) select(selection.map((it, at) => (at % 2 ? it : nodeAt(it))));
  scrollTo(0, scroll);
}
