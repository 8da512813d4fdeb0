// Calling the server's routes, which are in ui/server/routes.py.

export const STATUS_UNAUTHORIZED = 401;
export const STATUS_GONE = 410;
export const STATUS_MALFORMED = 422;

// Browsers let a request outlive its page only if it is small.
const MAX_KEEPALIVE_LENGTH = 30_000;

/** Returns the URL of a route. */
export function routeUrl(name, query = {}) {
  return `_lcbir/${name}?${new URLSearchParams(query)}`;
}

/**
 * Fetches a URL, or throws an error whose message is for the user. The error has a `status` if the
 * server refused the request itself, and none if trying again later may help.
 */
export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer: check that lcbir is still running.");
  });
  if (response.status === STATUS_UNAUTHORIZED) throw new Error("The server wants its password.");
  if (!response.ok) {
    throw Object.assign(new Error(await response.text()), { status: response.status });
  }
  return response;
}

/** Sends JSON to a route, and returns its reply. */
export async function post(name, data, { outlivesPage = false } = {}) {
  const body = JSON.stringify(data);
  const keepalive = outlivesPage && body.length < MAX_KEEPALIVE_LENGTH;
  const response = await request(routeUrl(name), { method: "POST", body, keepalive });
  return response.json();
}
