import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, extname, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Worker as Thread } from 'node:worker_threads';

const thisFile = fileURLToPath(import.meta.url);

/** The folder that holds Polder's package.json. */
export const packageRoot: string = join(dirname(thisFile), '..', '..');

/** The file of one of Polder's modules, such as `graph/tool`: source or compiled, as this one is. */
export function ownModule(name: string): string {
  return join(dirname(thisFile), '..', name + extname(thisFile));
}

export function ownManifest(): { version: string; description: string } {
  return JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')) as ReturnType<typeof ownManifest>;
}

/** Polder's folder in the user's cache. */
export function cacheFolder(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const usual = join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  return resolve(XDG_CACHE_HOME || (process.platform === 'win32' && LOCALAPPDATA) || usual, 'polder');
}

/** Starts a thread from one of Polder's modules. That is the build also when the source is running, since a thread gets no TypeScript loader. */
export function startOwnThread(name: `${string}-thread`, workerData?: unknown): Thread {
  const file = pathToFileURL(join(packageRoot, 'dist', `${name}.js`));
  // Not the file itself: a thread inherits Node's flags, and under `--input-type` cannot start from a module.
  return new Thread(`import(${JSON.stringify(file)})`, { eval: true, workerData });
}
