// The token that `polder studio` prints in its link. Behind a team's own sign-in there is none.

const KEY = 'polder.token';
const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]'];
let inMemory: string | undefined;

/** A browser may be set to keep nothing for a site, and then the token lasts as long as the page. */
export function currentToken(): string | undefined {
  try {
    return localStorage.getItem(KEY) ?? inMemory;
  } catch {
    return inMemory;
  }
}

/**
 * Takes the token out of the address, so that a copied link does not hold it. It is kept for this origin, port included,
 * so links work in other tabs, and those that are open get the token of a restarted server.
 */
export function takeToken(): void {
  const token = /^#token=([\w-]+)/.exec(location.hash)?.[1];
  // Behind a team's sign-in, a token from a link would take the place of theirs.
  if (token === undefined || !LOOPBACK.includes(location.hostname)) return;
  location.replace('#/');
  inMemory = token;
  try {
    localStorage.setItem(KEY, token);
  } catch {
    // See `currentToken`.
  }
}
