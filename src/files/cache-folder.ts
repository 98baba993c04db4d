import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Polder's folder in the user's cache. */
export function cacheFolder(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const usual = join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  return resolve(XDG_CACHE_HOME || (process.platform === 'win32' && LOCALAPPDATA) || usual, 'polder');
}
