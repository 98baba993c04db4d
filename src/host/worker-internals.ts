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

interface SipHash {
  hash(key: readonly number[], message: Uint8Array): { h: number; l: number };
}

/** `Math.random` as a workflow has it from the start of this run, or from the reset that made it. */
export function workflowRandom(runId: string): () => number {
  const load = createRequire(import.meta.url);
  const { alea } = load('@temporalio/workflow/lib/alea') as typeof import('@temporalio/workflow/lib/alea');
  // The SDK's core hashes the id as Rust hashes a string, which is with this byte after it.
  const id = Uint8Array.of(...Buffer.from(runId), 0xff);
  const { h, l } = (load('siphash/lib/siphash13.js') as SipHash).hash([0, 0, 0, 0], id);
  return alea([h, l].flatMap((word) => [24, 16, 8, 0].map((shift) => (word >>> shift) & 0xff)));
}
