// The entry of a thread that runs workflows: the SDK's own, with a guard around each agent's run.
import { executionAsyncId } from 'node:async_hooks';
import type { coresdk, temporal } from '@temporalio/proto';
import { MAX_ACTIVATION_MS } from '../format/limits.js';
import { GUARDED_RUN, type GuardedRun } from '../format/thread-link.js';
import { underWatchdog } from './one-watchdog.js';
import { workerModule } from './worker-internals.js';

type Completion = coresdk.workflow_completion.IWorkflowActivationCompletion;

/** The parts of the SDK's class that are used here. */
interface SandboxedWorkflow {
  readonly runId: string;
  readonly activator: Record<symbol, GuardedRun | undefined> & {
    workflow?: object;
    errorToFailure(error: unknown): temporal.api.failure.v1.IFailure;
  };
  activate: (this: SandboxedWorkflow, activation: unknown) => Promise<Completion>;
  setUnhandledRejection: (this: SandboxedWorkflow, error: Error) => void;
}

/** That of graph/agent-definition.ts, which this thread need not load. */
const AGENT_DEFINITION = Symbol.for('polder.Agent');
/** With less than this, it was the machine that stood still, and the task is only retried. */
const COMPUTING_MICROSECONDS = 1_000_000;

const guardedRun = ({ activator }: SandboxedWorkflow): GuardedRun | undefined => activator[Symbol.for(GUARDED_RUN)];

/**
 * Code that is cut off inside a promise's callback stays on Node's stack of async contexts, and Node then ends the
 * process. It clears that stack only after an uncaught exception that a listener has taken, so it is given one.
 */
function clearAsyncStack(): void {
  process.once('uncaughtException', () => undefined);
  (process as unknown as { _fatalException(error: Error): void })._fatalException(new Error('A workflow was cut off.'));
}

const handlers = workerModule('vm-shared').globalHandlers as unknown as Record<
  'setPromiseHook' | 'stopPromiseHook',
  () => void
>;
let recordsStacks = true;

/**
 * The SDK records a source-mapped stack for each promise, only to answer its `__stack_trace` query. That is a fifth of
 * a worker's time. An agent answers that query itself, and a host's own workflows keep their stacks.
 */
function recordStacks(wanted: boolean): void {
  if (wanted === recordsStacks) return;
  recordsStacks = wanted;
  if (wanted) handlers.setPromiseHook();
  else handlers.stopPromiseHook();
}

const workflows = workerModule('vm-shared').BaseVMWorkflow.prototype as unknown as SandboxedWorkflow;
const { activate, setUnhandledRejection } = workflows;

/** A host's own workflow gets the SDK's deadlock error. */
function cutOff(workflow: SandboxedWorkflow, timeout: unknown, wasComputing: boolean): Completion {
  const { error, isFinal } = guardedRun(workflow)?.cutOff(wasComputing) ?? {
    error: workerModule('vm-shared').toDeadlockErrorIfVmTimeout(timeout, MAX_ACTIVATION_MS),
    isFinal: false,
  };
  const failure = workflow.activator.errorToFailure(error);
  const { runId } = workflow;
  return isFinal
    ? { runId, successful: { commands: [{ failWorkflowExecution: { failure } }] } }
    : { runId, failed: { failure } };
}

workflows.activate = async function (activation) {
  recordStacks(!(AGENT_DEFINITION in (this.activator.workflow ?? {})));
  const context = executionAsyncId();
  const cpuBefore = process.cpuUsage();
  try {
    // All the workflow's code runs before this returns, and the SDK turns its errors into a completion.
    return underWatchdog(MAX_ACTIVATION_MS, () => activate.call(this, activation));
  } catch (timeout) {
    if (executionAsyncId() !== context) clearAsyncStack();
    return cutOff(this, timeout, process.cpuUsage(cpuBefore).user >= COMPUTING_MICROSECONDS);
  }
};

// The SDK fails the task for ever, so that not even a cancel or a timeout ends the run.
workflows.setUnhandledRejection = function (error) {
  const run = guardedRun(this);
  if (run) run.leftRejected(error.cause);
  else setUnhandledRejection.call(this, error);
};

workerModule('workflow-worker-thread');
