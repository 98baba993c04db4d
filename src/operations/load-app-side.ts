// A client's one way to the worker's code. A web framework bundles all that a client imports, even on demand, and
// the worker cannot be bundled: it has a native module and a compiler, and finds its own files by their paths.
import { AgentError, messageOf } from '../core/failure.js';

export type AppSide = typeof import('./app-side.js');

/** By the package's name, which leads to the installed Polder from a bundle too. */
const APP_SIDE = 'polder/internal/app-side';

export async function loadAppSide(): Promise<AppSide> {
  try {
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ APP_SIDE)) as AppSide;
  } catch (cause) {
    throw new AgentError(
      'InvalidApp',
      `To run the app's code, this client needs Polder's worker, which did not load: ${messageOf(cause)}. Deploy a bundled server with polder in its node_modules.`,
      { cause },
    );
  }
}
