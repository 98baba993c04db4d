import { ApplicationFailure, defineUpdate, setHandler } from '@temporalio/workflow';
import { UPDATE } from '../format/names.js';
import { BETWEEN_RUNS } from '../format/people.js';
import type { Run } from '../interpreter/run.js';
import { refuseIdleUpdate } from './history-room.js';

export function acceptInterrupts(run: Run): void {
  setHandler(defineUpdate<boolean>(UPDATE.interrupt), () => run.interrupt(), {
    // While its state is saved or loaded a turn is under way, though no node is running.
    validator() {
      if (run.active.size === 0)
        throw ApplicationFailure.nonRetryable('The run is between two nodes. Send this again.', BETWEEN_RUNS);
      if (run.interrupts.size === 0) refuseIdleUpdate('No turn is running.');
    },
    description: 'Interrupts the turn that is running, and tells whether there was one.',
  });
}
