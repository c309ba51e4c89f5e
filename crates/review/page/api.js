// Requests to the server. Addresses are relative, so each carries the token in the page's own address.

/** A request that the server turned down, with its reason. */
export class Refusal extends Error {
  /** @param {string} reason @param {number} status */
  constructor(reason, status) {
    super(reason);
    /** Something was changed elsewhere that this request would replace. */
    this.unseen = status === 409;
    /** It names a track or a person that no longer exists. */
    this.gone = status === 404;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [init]
 */
async function request(path, init) {
  const response = await fetch(`api/${path}`, init).catch(() => {
    throw new Error("castlist is not answering. Run castlist review again and open the address it prints.");
  });
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response.json();
}

/** @param {string} path */
export function get(path) {
  return request(path);
}

/**
 * @param {string} path
 * @param {object | number | string} body a file is sent as it is, anything else as JSON
 */
export function post(path, body) {
  if (body instanceof Blob) return request(path, { method: "POST", body });
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}
