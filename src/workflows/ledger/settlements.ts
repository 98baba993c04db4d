// A person's word on an entry. A worker checks the result against the tool's schema, which also records it.
import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineUpdate,
  scheduleActivity,
  setHandler,
} from '@temporalio/workflow';
import type { Failure, Result } from '../../core/failure.js';
import type { SettleInput } from '../../format/calls.js';
import { checkSettlement, unsettleable, type Finding, type SettleMessage } from '../../format/ledger.js';
import { ACTIVITY, UPDATE } from '../../format/names.js';
import { BETWEEN_RUNS } from '../../format/people.js';
import type { Run } from '../../interpreter/run.js';
import { BOOKKEEPING, type Dispatcher } from '../dispatcher.js';
import { refusal } from '../failures.js';

/** `isClosing`: the segment has stopped its work, and may have saved its ledger already. */
export function acceptSettlements(run: Run, dispatcher: Dispatcher, isClosing: () => boolean): void {
  const settling = new Set<string>();
  let count = 0;

  async function settle({ entry: id, settlement, runId }: SettleMessage): Promise<void> {
    await condition(() => (run.active.size > 0 && !run.effects.reenacting) || isClosing());
    await run.ledger.catchUp();
    if (isClosing())
      throw ApplicationFailure.nonRetryable('The run is between two segments. Send this again.', BETWEEN_RUNS);
    const entry = run.ledger.book.get(id);
    const problem = unsettleable(id, entry);
    if (problem || !entry) throw refusal(problem as Failure);
    if (settling.has(id))
      throw refusal({
        code: 'AlreadyAnswered',
        message: 'Somebody else is settling this entry. This changed nothing.',
      });

    settling.add(id);
    try {
      const checked = await dispatcher.activity<SettleInput, Result<Finding>>(
        ACTIVITY.settle,
        { id: `settle:${++count}`, node: entry.node },
        { entry: id, tool: entry.tool, settlement, runId },
        { ...BOOKKEEPING, summary: `settle ${entry.tool}` },
      );
      if (!checked.ok) throw refusal(checked.error);
      // A call may have claimed it meanwhile, and the book then holds a copy.
      run.ledger.settle(run.ledger.book.get(id) ?? entry, checked.value, settlement.by);
    } finally {
      settling.delete(id);
    }
  }

  // It has no validator: one that refused an update which a reset re-applies would break every replay.
  // It cannot be cancelled, because the saga of a cancelled run may be waiting for this very entry.
  setHandler(
    defineUpdate<void, [SettleMessage]>(UPDATE.settle),
    (message) => {
      const checked = checkSettlement(message?.settlement);
      if (!checked.ok) throw refusal(checked.error);
      return CancellationScope.nonCancellable(() => settle(message));
    },
    { description: 'Settles a ledger entry: { entry, runId, settlement: { happened, result?, by? } }.' },
  );
}

/** A workflow of its own, for a client that has no code and resumes a closed run with a settlement. */
export function checkSettlementWorkflow(input: SettleInput): Promise<Result<Finding>> {
  return scheduleActivity(ACTIVITY.settle, [input], BOOKKEEPING);
}
