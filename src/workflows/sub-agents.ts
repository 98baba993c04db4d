import {
  CancellationScope,
  ChildWorkflowCancellationType,
  ChildWorkflowFailure,
  defineSignal,
  executeChild,
  ParentClosePolicy,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { blame } from '../core/blame.js';
import { failureOf } from '../core/failure.js';
import { jsonBytes } from '../core/json.js';
import { asUiText } from '../core/text.js';
import { decodeValue } from '../core/values.js';
import { ownDetails, subAgentGone } from '../format/failures.js';
import { childId, idPrefixOfChild } from '../format/ids.js';
import type { LedgerReading, StoredEntry, ToParent } from '../format/ledger.js';
import { FORMAT, LABEL_INDEX, SIGNAL } from '../format/names.js';
import { startMemo, type ChildOutput, type StartOptions } from '../format/workflow.js';
import type { CallSite, ChildCall, Effects } from '../interpreter/effects.js';
import type { SubAgentAccount } from '../interpreter/ledger/sub-agent.js';
import { checkChildInput } from '../interpreter/lifecycle.js';
import type { Dispatcher } from './dispatcher.js';
import { explainOrRethrow } from './failures.js';
import { checkHistorySize } from './history-room.js';
import { signalTo } from './ledger/parent-link.js';
import { runObservers } from './observers.js';

/** A sub-agent that release 1 started was not told. */
export function runIdOf({ parent }: StartOptions): string {
  const { workflowId, root } = workflowInfo();
  return parent ? (parent.place?.runId ?? root?.workflowId ?? workflowId) : workflowId;
}

export class SubAgents {
  /** By workflow id. */
  readonly running: Map<string, { node: string; account: SubAgentAccount }> = new Map();

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly options: StartOptions,
    private readonly wantsLiveText: () => boolean,
    /** Has a worker read the entries of a sub-agent that did not report them. */
    private readonly readEntries: (
      site: CallSite,
      workflowId: string,
    ) => Promise<LedgerReading | undefined> | undefined,
  ) {
    setHandler(defineSignal<[ToParent]>(SIGNAL.toParent), (signal) => this.serve(signal), {
      description: "For sub-agents: what they ask of, and tell, this run's ledger.",
    });
  }

  /** A reset re-applies the signals of sub-agents that it has left behind. Those are not running, and get no answer. */
  private serve({ from, ticket, message }: ToParent): void {
    const account = this.running.get(from)?.account;
    if (!account) return;
    const reply = (answer: object): void => {
      // One that has ended meanwhile needs no reply.
      if (ticket) signalTo(this.dispatcher, from, SIGNAL.toChild, { ticket, ...answer }).catch(() => undefined);
    };
    // A cancelled sub-agent still asks, for its saga.
    CancellationScope.nonCancellable(() => account.serve(message, () => reply({ held: true }))).then(
      (answer) => reply({ reply: answer ?? null }),
      (error: unknown) => reply({ error: failureOf(blame(error)) }),
    );
  }

  async call(site: CallSite, call: ChildCall): ReturnType<Effects['callAgent']> {
    const { agent, input, scope, budget, ledger, caller, account, used, reenacts } = call;
    const checked = checkChildInput(call);
    if (!checked.ok) return checked;
    const workflowId =
      reenacts?.workflowId ?? childId(workflowInfo().workflowId, agent.name, scope, this.dispatcher.budget.format);
    for (const observer of runObservers) observer.agentCalled?.(site, workflowId);

    const { model, alwaysContinueAsNew, labels, parent } = this.options;
    const own = workflowInfo();
    const place = {
      runId: runIdOf(this.options),
      idPrefix: (parent?.place?.idPrefix ?? '') + idPrefixOfChild(own.workflowId, workflowId),
      nodePrefix: `${parent?.place?.nodePrefix ?? ''}${site.node}/`,
    };
    const options: StartOptions = {
      format: FORMAT,
      model,
      liveText: this.wantsLiveText() || undefined,
      alwaysContinueAsNew,
      caller: this.options.caller,
      labels,
      parent: { scope, budget, ledger, place, caller },
      resumed: this.dispatcher.resumed,
      reenacts: reenacts && { workflowId: own.workflowId, runId: own.runId, step: reenacts.step },
    };
    const start = (): Promise<ChildOutput> => {
      checkHistorySize();
      this.running.set(workflowId, { node: site.node, account });
      this.dispatcher.journal.add({
        type: 'child',
        visit: site.id,
        workflowId,
        ...(!site.audience && { forUser: true }),
        ...(reenacts && { again: Date.now() }),
      });
      this.dispatcher.journal.writeMemo();
      return executeChild<(input: unknown, options: StartOptions) => Promise<ChildOutput>>(agent.name, {
        workflowId,
        args: [input, options],
        memo: startMemo(labels),
        typedSearchAttributes: own.typedSearchAttributes.getAll().filter(({ key }) => key.name === LABEL_INDEX),
        cancellationType: ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED,
        parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
        staticSummary: asUiText(`${site.node} · ${agent.name}`),
      });
    };

    let entries: StoredEntry[] | undefined = [];
    try {
      const { output, usage, ledger: reported } = await this.dispatcher.start(jsonBytes(input), start, 'child');
      entries = reported;
      used(usage);
      return { ok: true, value: decodeValue(output) };
    } catch (error) {
      if (error instanceof ChildWorkflowFailure && error.execution.runId) {
        const [, usage, reported] = ownDetails(error.cause);
        if (usage) used(usage);
        entries = reported;
      }
      const { failure, reason } = explainOrRethrow(error);
      return { ok: false, error: failure ?? subAgentGone(workflowId, reason) };
    } finally {
      this.running.delete(workflowId);
      // A cancelled or terminated workflow can hand nothing back.
      const reading = entries ? undefined : this.readEntries(site, workflowId);
      const read = reading && (await reading);
      if (read?.usage) used(read.usage);
      account.close(entries ? { entries, complete: true } : read);
    }
  }
}
