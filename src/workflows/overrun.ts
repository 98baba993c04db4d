// A node that never gives the thread back. The thread cuts it off, which leaves the run's state unusable, so its task
// fails. The worker signals the run, and the next task stops the run before that code can come to its turn again.
import { defineSignal, isCancellation, log, proxySinks, setHandler, workflowInfo } from '@temporalio/workflow';
import { formatDuration } from '../core/duration.js';
import { AgentError, messageOf } from '../core/failure.js';
import { FLAG } from '../format/flags.js';
import { MAX_NODE_COMPUTE_MS } from '../format/limits.js';
import { SIGNAL } from '../format/names.js';
import type { Overran, SignalSinks } from '../format/thread-link.js';
import type { Run } from '../interpreter/run.js';
import { showToThread } from './activator.js';
import { decide } from './decide.js';
import { runFailure } from './failures.js';

function computedTooLong(node: string): AgentError {
  const message = `The node computed for over ${formatDuration(MAX_NODE_COMPUTE_MS)} without waiting. Look for an endless loop or a regular expression that backtracks, or move the work into a tool. Then resume the run.`;
  return new AgentError('NodeTimedOut', message, { node });
}

export class Overrun {
  /** Once it is set, the run is stopping. */
  error: AgentError | undefined;

  constructor() {
    setHandler(
      defineSignal<[Overran]>(SIGNAL.overran),
      ({ node, runId }) => {
        if (!this.error && decide(FLAG.overran, runId === workflowInfo().runId)) this.error = computedTooLong(node);
      },
      { description: 'For workers: stops a run whose node has computed for too long.' },
    );
  }

  guard(run: Run): void {
    showToThread({
      leftRejected(reason) {
        if (isCancellation(reason)) return;
        const node = reason instanceof AgentError ? reason.node : undefined;
        log.warn(`A promise was rejected before anything awaited it: ${messageOf(reason)}`, {
          node: node ?? run.computingAt(),
        });
      },
      cutOff: (isItsFault) => {
        const node = run.computingAt();
        // What a history has got past cannot fail now. Such a run is blocked, until code that fits takes it over.
        const mayFail = isItsFault && !workflowInfo().unsafe.isReplaying;
        if (mayFail && !this.error) proxySinks<SignalSinks>().polderSignals.overran(node);
        return { error: runFailure(computedTooLong(node), run.usage), isFinal: mayFail && this.error !== undefined };
      },
    });
  }
}
