import { hostname } from 'node:os';
import { fileURLToPath } from 'node:url';
import { projectRoot } from '../build-release.js';

export const COMMIT = '53836f9700bd17ecbb404d75df7feeeed9cbc412';
export const APP = fileURLToPath(new URL('app', import.meta.url));

/** Takes this machine out of a history: its name, and its paths in stacks and payloads. */
export function anonymousJson(history: unknown, release: string) {
  function clean(text: string) {
    return text.replaceAll(release, '/polder').replaceAll(projectRoot, '/polder').replaceAll(`@${hostname()}`, '@host');
  }
  return JSON.stringify(history, (key, value: unknown) => {
    if (typeof value !== 'string') return value;
    if (key !== 'data') return clean(value);
    // As latin1 every byte survives, also of a payload that is not text.
    const payload = Buffer.from(value, 'base64').toString('latin1');
    return Buffer.from(clean(payload), 'latin1').toString('base64');
  });
}
