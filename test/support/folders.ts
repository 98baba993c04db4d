import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));

/** A folder with these files, removed when the test ends. */
export function tempFolder(files: Record<string, string> = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'polder test '));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  return dir;
}

/**
 * Gives this file's bundles a cache of their own, which the files that use the same name share. The user's cache
 * keeps forty bundles and the suite makes more, so one that a later file needs would be gone by then.
 */
export function shareBundles(name: string) {
  vi.stubEnv('XDG_CACHE_HOME', join(projectRoot, 'node_modules/.cache', `polder-${name}`));
}
