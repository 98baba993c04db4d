import { join } from 'node:path';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { startTestApp, type TestAppOptions } from 'polder/testing';
import { inject, onTestFinished } from 'vitest';
import { projectRoot } from './folders.js';

// A file that makes its own workers imports this one too, to keep them quiet.
Runtime.install({
  logger: new DefaultLogger('ERROR'),
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } },
});

/** Serves an app on the suite's server. `app` is absolute, or relative to the project's root. */
export function serve(app: string, options: Omit<TestAppOptions, 'app'> = {}) {
  return startTestApp({
    app: app.startsWith('/') ? app : join(projectRoot, app),
    address: inject('temporalAddress'),
    ...options,
  });
}

/** Serves an app until the test ends. */
export async function serveForTest(...options: Parameters<typeof serve>) {
  const app = await serve(...options);
  onTestFinished(() => app.close());
  return app;
}
