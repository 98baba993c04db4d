// Workflow code reads the clock and random numbers through globals. A re-enactment in Node must give it the recorded ones.
import { AsyncLocalStorage } from 'node:async_hooks';
import { SANDBOX_CRYPTO } from '../workflows/sandbox-globals.js';

export interface Chance {
  now(): number;
  random(): number;
}

const current = new AsyncLocalStorage<Chance | undefined>();
let users = 0;
let restore = (): void => undefined;

/** Code outside `withChance` still gets the real ones. */
function replaceGlobals(): () => void {
  const [RealDate, realRandom] = [Date, Math.random];
  const now = (): number => current.getStore()?.now() ?? RealDate.now();
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, args, newTarget) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], newTarget) as Date,
    get: (target, name) => (name === 'now' ? now : (Reflect.get(target, name) as unknown)),
  });
  Math.random = () => current.getStore()?.random() ?? realRandom();
  const { crypto } = globalThis;
  const realCrypto = {
    randomUUID: crypto.randomUUID.bind(crypto),
    getRandomValues: crypto.getRandomValues.bind(crypto),
  };
  for (const [name, inSandbox] of Object.entries(SANDBOX_CRYPTO)) {
    const real = realCrypto[name as keyof typeof realCrypto];
    const value = (array: never): unknown => (current.getStore() ? inSandbox : real)(array);
    Object.defineProperty(crypto, name, { value, configurable: true, writable: true });
  }
  return () => {
    for (const name of Object.keys(SANDBOX_CRYPTO)) Reflect.deleteProperty(crypto, name);
    globalThis.Date = RealDate;
    Math.random = realRandom;
  };
}

export async function withChance<T>(chance: Chance, work: () => Promise<T>): Promise<T> {
  if (users++ === 0) restore = replaceGlobals();
  try {
    return await current.run(chance, work);
  } finally {
    if (--users === 0) restore();
  }
}

/** Inside `withChance`, for a part that has numbers of its own. */
export function withOwnChance<T>(chance: Chance, work: () => T): T {
  return current.run(chance, work);
}

/** For a real call that re-enacted code makes. */
export function inThePresent<T>(work: () => T): T {
  return current.run(undefined, work);
}
