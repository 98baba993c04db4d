import { findModule, loadEnvFile } from '../../app/app-files.js';
import { refuseInvalidApp } from '../../app/check-app.js';
import { loadApp, type App } from '../../app/load-app.js';
import { serverTarget } from '../../host/connect.js';
import type { CommonOptions } from '../command.js';

/** A configured server can be used where the app's code is not. */
export async function appAtHand(options: CommonOptions): Promise<App | undefined> {
  loadEnvFile(options.app);
  const isElsewhere = options.app === '.' && !findModule('.', 'agents') && serverTarget().configured;
  if (isElsewhere) return undefined;
  const app = await loadApp(options.app);
  refuseInvalidApp(app);
  return app;
}
