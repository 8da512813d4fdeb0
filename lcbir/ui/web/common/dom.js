// Building elements. Strings always become text nodes, so a name is never read as HTML.

const SVG_TAGS = new Set(["svg", "g", "path", "rect", "title"]);
const KEPT_ALIVE = 30_000;

export function el(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  fill(node, ...children);
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
}

export function button(label, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, label);
}

export function route(name, query = {}) {
  return `_lcbir/${name}?${new URLSearchParams(query)}`;
}

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer: check that lcbir is still running.");
  });
  if (response.status === 401) throw new Error("The server wants its password.");
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

export async function post(name, data, lasting = false) {
  const body = JSON.stringify(data);
  // A request outlives its page only if it is small.
  const keepalive = lasting && body.length < KEPT_ALIVE;
  return (await request(route(name), { method: "POST", body, keepalive })).json();
}

export function plural(count, one, many = `${one}s`) {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}

export function twoPlaces(score) {
  return score.toFixed(2).replace("-0.00", "0.00");
}
