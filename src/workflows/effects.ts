import { patched, sleep } from '@temporalio/workflow';
import { asUiText } from '../core/text.js';
import type { Extension } from '../core/usage.js';
import type { ExtensionInput } from '../format/calls.js';
import { CONTINUE_AFTER_PAUSES } from '../format/limits.js';
import { ACTIVITY, WAIT_PATCH } from '../format/names.js';
import { RequestWriter } from '../format/request-writer.js';
import type { StartOptions } from '../format/workflow.js';
import type { Effects } from '../interpreter/effects.js';
import { CarryOver } from './carry-over.js';
import { BOOKKEEPING, Dispatcher } from './dispatcher.js';
import { currentCancellation, reportOf } from './failures.js';
import { checkHistorySize, checkRoomForUpdates } from './history-room.js';
import { Inbox } from './inbox.js';
import { Journal } from './journal.js';
import { ModelCalls } from './model-calls.js';
import { runObservers } from './observers.js';
import { Pacer } from './pacer.js';
import { Requests } from './requests.js';
import { SubAgents } from './sub-agents.js';
import { TaskBudget } from './task-budget.js';
import { callTool } from './tool-calls.js';

/** Effects on Temporal, and the parts of it that a run's handlers and its continuation need. */
export interface TemporalWorld {
  readonly effects: Effects;
  readonly journal: Journal;
  readonly dispatcher: Dispatcher;
  readonly writer: RequestWriter;
  readonly requests: Requests;
  readonly inbox: Inbox;
  readonly subAgents: SubAgents;
  readonly carryOver: CarryOver;
}

/** A replay compares no name of a timer or a wait. A patch has one, so a run is not carried on in a renamed node. */
function markWait(node: string): void {
  patched(WAIT_PATCH + node);
}

/** Registers the handlers, so call it before the workflow first awaits. */
export function createWorld(scope: string, options: StartOptions): TemporalWorld {
  const budget = new TaskBudget();
  const pacer = new Pacer(budget);
  const journal = new Journal(options.continued?.seq ?? 0, budget);
  const dispatcher = new Dispatcher(journal, budget, options.resumed ?? []);
  const writer = new RequestWriter();
  const models = new ModelCalls(dispatcher, writer);
  const requests = new Requests(dispatcher, options.continued?.requests);
  const inbox = new Inbox(journal, options.continued?.inbox);
  const subAgents = new SubAgents(dispatcher, scope, options);
  const carryOver = new CarryOver(dispatcher);
  let extensions = 0;

  const effects: Effects = {
    observers: runObservers,
    now: () => Date.now(),
    journal: (event) => journal.add(event),
    sleep(site, milliseconds) {
      checkHistorySize();
      markWait(site.node);
      journal.writeMemo();
      return sleep(Math.max(1, milliseconds), { summary: asUiText(site.node) });
    },
    callModel: (site, call, onFrame) => models.call(site, call, onFrame),
    callTool: (site, tool, args) => callTool(dispatcher, writer, site, tool, args, requests.takeUnchecked(site.id)),
    callAgent: (site, call) => subAgents.call(site, call),
    requestApproval(site, tool, call, timeoutMs) {
      checkRoomForUpdates();
      return requests.approval(site, tool, call, timeoutMs);
    },
    ask(site, question) {
      checkRoomForUpdates();
      return requests.ask(site, question);
    },
    nextMessage(site, timeoutMs) {
      checkRoomForUpdates();
      markWait(site.node);
      return inbox.next(site.node, timeoutMs);
    },
    cancellable: (work) => dispatcher.cancellable(work),
    cancellation: currentCancellation,
    extension: (limit, node) =>
      dispatcher
        .activity<ExtensionInput, Extension>(
          ACTIVITY.extension,
          { id: `limit:${++extensions}`, node },
          { limit },
          { ...BOOKKEEPING, summary: `limit reached: ${limit}` },
        )
        // If nobody can say that there is more, the limit holds.
        .catch((error: unknown) => (reportOf(error), {})),
    beforeNode: (visit) => journal.draining ?? pacer.before(visit),
    beforeCall: () => pacer.turn(dispatcher.ended),
    wantsToSuspend: () =>
      options.alwaysContinueAsNew === true || pacer.pauses >= CONTINUE_AFTER_PAUSES || carryOver.isDue(),
    isIdle: () => dispatcher.idle && pacer.idle && journal.waits.size === 0,
  };
  return { effects, journal, dispatcher, writer, requests, inbox, subAgents, carryOver };
}
