// Building elements. Strings always become text nodes, so a name is never read as HTML.

const SVG_TAGS = new Set(["svg", "g", "path", "rect", "title"]);

/**
 * Returns a new element. An attribute that starts with "on" is a handler, and one that is false or
 * null is left out.
 */
export function element(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** Replaces a node's children. Lists are flattened, and falsy children are left out. */
export function setChildren(node, ...children) {
  const wanted = children.flat().filter(Boolean);
  const present = node.childNodes;
  // Putting the same nodes back would have the browser style and paint them all again.
  if (wanted.length !== present.length || wanted.some((child, i) => child !== present[i]))
    node.replaceChildren(...wanted);
}

/** Returns a new button. */
export function button(label, onclick, attributes = {}) {
  return element("button", { type: "button", onclick, ...attributes }, label);
}

/** Reports the moves of a pressed pointer, and then its release or cancellation. */
export function followPointer(node, downEvent, onMove, onEnd = () => {}) {
  node.setPointerCapture(downEvent.pointerId);
  node.onpointermove = onMove;
  node.onpointerup = node.onpointercancel = (event) => {
    node.onpointermove = node.onpointerup = node.onpointercancel = null;
    onEnd(event);
  };
}

/** Keeps a node from getting lower than it is now, so that what lies beneath does not move up. */
export function keepHeight(node) {
  if (node.dataset.width !== `${innerWidth}`) node.style.minHeight = "";
  node.dataset.width = innerWidth;
  if (node.offsetHeight) node.style.minHeight = `${node.offsetHeight}px`;
}
