// What Polder takes from outside the public API of Temporal's worker. Check it on every upgrade, with sdk-internals.ts.
import { createRequire } from 'node:module';

interface WorkerModules {
  'vm-shared': typeof import('@temporalio/worker/lib/workflow/vm-shared');
  'threaded-vm': typeof import('@temporalio/worker/lib/workflow/threaded-vm');
  /** Loading it serves the worker's requests in the current thread. */
  'workflow-worker-thread': unknown;
}

/** The modules that run workflows. They are loaded on demand, since each thread needs only some. */
export function workerModule<Name extends keyof WorkerModules>(name: Name): WorkerModules[Name] {
  return createRequire(import.meta.url)(`@temporalio/worker/lib/workflow/${name}`) as WorkerModules[Name];
}

export type { CancelReason } from '@temporalio/worker/lib/activity';

/** What runs one activity. */
export function activityClass(): typeof import('@temporalio/worker/lib/activity').Activity {
  const load = createRequire(import.meta.url);
  return (load('@temporalio/worker/lib/activity') as typeof import('@temporalio/worker/lib/activity')).Activity;
}
