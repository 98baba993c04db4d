import { CancellationScope, condition, sleep, workflowInfo } from '@temporalio/workflow';
import { asUiText } from '../core/text.js';
import type { Extension } from '../core/usage.js';
import type { ExtensionInput } from '../format/calls.js';
import { FLAG } from '../format/flags.js';
import { CONTINUE_AFTER_PAUSES, MAX_SLEEP_THAT_HOLDS_MS } from '../format/limits.js';
import { ModelRequestWriter } from '../format/model-request-writer.js';
import { ACTIVITY, DEADLINE_SUMMARY } from '../format/names.js';
import type { StartOptions } from '../format/workflow.js';
import { declaredTool } from '../graph/tool.js';
import type { Effects, Patience } from '../interpreter/effects.js';
import { CarryOver } from './carry-over.js';
import { decide } from './decide.js';
import { BOOKKEEPING, Dispatcher } from './dispatcher.js';
import { currentCancellation, explainOrRethrow } from './failures.js';
import { checkHistorySize, checkRoomForUpdates, historyHasRoom } from './history-room.js';
import { Inbox } from './inbox.js';
import { Journal } from './journal.js';
import { GoingBackOnTemporal } from './ledger/going-back.js';
import { ledgerCalls } from './ledger/ledger-calls.js';
import { SignalsToParent } from './ledger/parent-link.js';
import { ModelCalls } from './model-calls.js';
import { runObservers } from './observers.js';
import { Overrun } from './overrun.js';
import { Pacer } from './pacer.js';
import { Requests } from './requests.js';
import { SubAgents } from './sub-agents.js';
import { TaskBudget } from './task-budget.js';
import { ToolCalls } from './tool-calls.js';
import { EventWaits } from './events/event-waits.js';

/** Effects on Temporal, and the parts of it that a run's handlers and its continuation need. */
export interface TemporalWorld {
  readonly effects: Effects;
  readonly journal: Journal;
  readonly dispatcher: Dispatcher;
  readonly writer: ModelRequestWriter;
  readonly requests: Requests;
  readonly inbox: Inbox;
  readonly subAgents: SubAgents;
  readonly carryOver: CarryOver;
  readonly goingBack: GoingBackOnTemporal;
  readonly pacer: Pacer;
  readonly overrun: Overrun;
}

/** Calls are expected to end. Items that only wait, for a person, a timer or a sub-agent, get a moment. */
function patienceWith(dispatcher: Dispatcher): Patience {
  return {
    hasRoom: historyHasRoom,
    async outwait(haveEnded) {
      await condition(() => haveEnded() || !dispatcher.isWorking, '10 minutes');
      return haveEnded() || condition(haveEnded, '5 seconds');
    },
  };
}

/** Registers the handlers, so call it before the workflow first awaits. */
export function createWorld(options: StartOptions, format: number): TemporalWorld {
  const budget = new TaskBudget(format);
  const pacer = new Pacer(budget);
  const journal = new Journal(options.continued?.seq ?? 0, budget);
  const dispatcher = new Dispatcher(journal, budget, options.resumed ?? []);
  const writer = new ModelRequestWriter();
  const requests = new Requests(dispatcher, options.continued?.requests);
  const inbox = new Inbox(journal, options.continued?.inbox);
  const wantsLiveText = (): boolean => options.liveText ?? inbox.hasHadMessage;
  const models = new ModelCalls(dispatcher, writer, wantsLiveText);
  const tools = new ToolCalls(dispatcher, writer, (id) => requests.isUnchecked(id), format);
  const subAgents: SubAgents = new SubAgents(dispatcher, options, wantsLiveText, (site, child) => {
    if (format < 2 && !decide(FLAG.readsChild(site.id), true)) return undefined;
    return CancellationScope.nonCancellable(() => goingBack.read({ child })).catch(() => undefined);
  });
  const goingBack = new GoingBackOnTemporal(dispatcher, pacer, () => [...subAgents.running.keys()]);
  const parentId = options.parent?.ledger && workflowInfo().parent?.workflowId;
  const parent = parentId ? new SignalsToParent(dispatcher, parentId) : undefined;
  const carryOver = new CarryOver(dispatcher);
  const overrun = new Overrun();
  const overrunHere = (): Error | undefined => (overrun.error && !dispatcher.isInCleanUp ? overrun.error : undefined);
  const events = new EventWaits(dispatcher);
  let extensions = 0;

  function paced<Args extends unknown[], T>(effect: (...args: Args) => Promise<T>): (...args: Args) => Promise<T> {
    return (...args) => pacer.afterOwedPause(() => effect(...args));
  }

  const effects: Effects = {
    observers: runObservers,
    ledger: { ...ledgerCalls(dispatcher), parent, goingBack, toolNamed: declaredTool },
    patience: format >= 2 ? patienceWith(dispatcher) : undefined,
    decide,
    now: () => Date.now(),
    journal: (event) => journal.add(event),
    sleep: paced((site, milliseconds) => {
      checkHistorySize();
      decide(FLAG.waitsAt(site.node), true);
      journal.writeMemo();
      const sleeping = sleep(Math.max(1, milliseconds), { summary: asUiText(site.node) });
      if (milliseconds <= MAX_SLEEP_THAT_HOLDS_MS) goingBack.countAsGoingOn(sleeping);
      return sleeping;
    }),
    awaitDeadline: (milliseconds) => sleep(milliseconds, { summary: DEADLINE_SUMMARY }),
    callModel: paced((site, call, tab, onFrame) => models.call(site, call, tab, onFrame)),
    callTool: paced((site, tool, args, write) => tools.call(site, tool, args, write)),
    callAgent: paced((site, call) => subAgents.call(site, call)),
    requestApproval: paced((site, tool, call, timeoutMs, earlier) => {
      checkRoomForUpdates();
      return requests.approval(site, tool, call, timeoutMs, earlier);
    }),
    ask: paced((site, question) => {
      checkRoomForUpdates();
      return requests.ask(site, question);
    }),
    nextMessage: paced((site, timeoutMs) => {
      checkRoomForUpdates();
      decide(FLAG.waitsAt(site.node), true);
      return inbox.next(site.node, timeoutMs);
    }),
    nextEvent: paced((site, wait) => events.next(site, wait)),
    publish: paced((site, address, event) => events.publish(site, address, event)),
    cancellable: (work) => dispatcher.cancellable(work),
    awaited: (work) => dispatcher.awaited(work, false),
    shielded: (work) => dispatcher.awaited(work, true),
    cancellation: () => overrunHere() ?? currentCancellation(),
    overrun: overrunHere,
    extension: (limit, node) =>
      dispatcher
        .activity<ExtensionInput, Extension>(
          ACTIVITY.extension,
          { id: `limit:${++extensions}`, node },
          { limit },
          { ...BOOKKEEPING, summary: `limit reached: ${limit}` },
        )
        // If nobody can say that there is more, the limit holds.
        .catch((error: unknown) => {
          explainOrRethrow(error);
          return {};
        }),
    beforeNode: (visit) => journal.draining ?? pacer.before(visit),
    beforeCall: () => pacer.turn(dispatcher.ended),
    wantsToSuspend: () =>
      options.alwaysContinueAsNew === true || pacer.pauses >= CONTINUE_AFTER_PAUSES || carryOver.isDue(),
    isIdle: () => dispatcher.idle && pacer.idle && journal.waits.size === 0,
  };
  return { effects, journal, dispatcher, writer, requests, inbox, subAgents, carryOver, goingBack, pacer, overrun };
}
