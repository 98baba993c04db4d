// Has Temporal's workers run agents in the threads of host/workflow-thread.ts. The SDK has no option for that.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker as Thread } from 'node:worker_threads';
import { MAX_NODE_COMPUTE_MS, PAUSE_AFTER_MS } from '../format/limits.js';
import { GUARDED_RUN } from '../format/thread-link.js';
import { packageRoot } from '../host/own-files.js';
import { workerModule } from '../host/sdk-internals.js';
import { sendWellFormedText } from '../host/well-formed.js';

/** The build also when the source is running, since a thread gets no TypeScript loader. */
const THREAD_FILE = pathToFileURL(join(packageRoot, 'dist', 'host', 'workflow-thread.js'));
/** Not the file itself: a thread inherits Node's flags, and under `--input-type` cannot start from a module. */
const THREAD_SCRIPT = `import(${JSON.stringify(THREAD_FILE)})`;
/** A node may begin just before a pause is due. */
const STRETCH_MS = PAUSE_AFTER_MS + MAX_NODE_COMPUTE_MS;

let isInstalled = false;

/** A worker whose bundle has no agents is made as ever. */
export function guardWorkflowThreads(): void {
  if (isInstalled) return;
  isInstalled = true;
  sendWellFormedText();
  const { ThreadedVMWorkflowCreator: Creator, WorkerThreadClient } = workerModule('threaded-vm');
  const createUnguarded = Creator.create.bind(Creator);

  Creator.create = async (options) => {
    const { threadPoolSize, logger, patchActivationCallback, ...settings } = options;
    if (!settings.workflowBundle.code.includes(GUARDED_RUN)) return createUnguarded(options);
    const threads = Array.from(
      { length: threadPoolSize },
      () => new WorkerThreadClient(new Thread(THREAD_SCRIPT, { eval: true }), logger, patchActivationCallback),
    );
    const start = {
      ...settings,
      type: 'init' as const,
      isolateExecutionTimeoutMs: STRETCH_MS,
      hasPatchActivationCallback: patchActivationCallback !== undefined,
    };
    await Promise.all(threads.map((thread) => thread.send(start)));
    return new Creator(threads);
  };
}
