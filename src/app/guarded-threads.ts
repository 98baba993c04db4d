// Has Temporal's workers run agents in the threads of host/workflow-thread.ts. The SDK has no option for that.
import { MAX_ACTIVATION_MS } from '../format/limits.js';
import { GUARDED_RUN } from '../format/thread-link.js';
import { startOwnThread } from '../host/own-files.js';
import { workerModule } from '../host/worker-internals.js';
import { sendWellFormedText } from '../host/well-formed.js';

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
      () => new WorkerThreadClient(startOwnThread('host/workflow-thread'), logger, patchActivationCallback),
    );
    const start = {
      ...settings,
      type: 'init' as const,
      isolateExecutionTimeoutMs: MAX_ACTIVATION_MS,
      hasPatchActivationCallback: patchActivationCallback !== undefined,
    };
    await Promise.all(threads.map((thread) => thread.send(start)));
    return new Creator(threads);
  };
}
