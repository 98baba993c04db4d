import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { startTestApp, type TestAppOptions } from 'polder/testing';
import { inject, onTestFinished } from 'vitest';

Runtime.install({
  logger: new DefaultLogger('ERROR'),
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } },
});

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));

/** Serves an app on the suite's server. `app` is absolute, or relative to the project's root. */
export function serve(app: string, options: Omit<TestAppOptions, 'app'> = {}) {
  return startTestApp({
    app: app.startsWith('/') ? app : join(projectRoot, app),
    address: inject('temporalAddress'),
    ...options,
  });
}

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
