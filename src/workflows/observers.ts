import type { RunObserver } from '../interpreter/effects.js';

/** Modules are evaluated for each run, so this list is the run's own. Interceptor modules add to it. */
export const runObservers: RunObserver[] = [];
