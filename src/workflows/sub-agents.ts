import { ChildWorkflowCancellationType, executeChild, ParentClosePolicy, workflowInfo } from '@temporalio/workflow';
import { failed } from '../core/failure.js';
import { jsonBytes } from '../core/json.js';
import { asUiText } from '../core/text.js';
import { decodeValue } from '../core/values.js';
import { childIdPrefix, childName } from '../format/ids.js';
import { FORMAT } from '../format/names.js';
import type { ChildOutput, RunStatus, StartOptions } from '../format/workflow.js';
import type { CallSite, ChildCall, Effects } from '../interpreter/effects.js';
import { checkChildInput } from '../interpreter/lifecycle.js';
import type { Dispatcher } from './dispatcher.js';
import { explainOrRethrow } from './failures.js';
import { checkHistorySize } from './history-room.js';
import { runObservers } from './observers.js';

export class SubAgents {
  readonly running: Set<RunStatus['children'][number]> = new Set();

  constructor(
    private readonly dispatcher: Dispatcher,

    private readonly options: StartOptions,
  ) {}

  async call(site: CallSite, call: ChildCall): ReturnType<Effects['callAgent']> {
    const { agent, input, scope, budget } = call;
    const checked = checkChildInput(call);
    if (!checked.ok) return { result: checked };
    const workflowId = childIdPrefix(workflowInfo().workflowId) + childName(agent.name, scope);
    for (const observer of runObservers) observer.agentCalled?.(site, workflowId);
    const child = { workflowId, node: site.node };
    const { model, alwaysContinueAsNew } = this.options;
    const options: StartOptions = {
      format: FORMAT,
      model,
      alwaysContinueAsNew,
      parent: { scope, budget },
      resumed: this.dispatcher.resumed,
    };
    try {
      const { output, usage } = await this.dispatcher.start(jsonBytes(input), () => {
        checkHistorySize();
        this.running.add(child);
        this.dispatcher.journal.add({ type: 'child', visit: site.id, workflowId: child.workflowId });
        this.dispatcher.journal.writeMemo();
        return executeChild<(input: unknown, options: StartOptions) => Promise<ChildOutput>>(agent.name, {
          workflowId: child.workflowId,
          args: [input, options],
          cancellationType: ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED,
          parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
          staticSummary: asUiText(`${site.node} · ${agent.name}`),
        });
      });
      return { result: { ok: true, value: decodeValue(output) }, usage };
    } catch (error) {
      const { failure, usage, reason } = explainOrRethrow(error);
      if (failure) return { result: { ok: false, error: failure }, usage };
      return { result: failed('NodeFailed', `The sub-agent ${child.workflowId} ended without a result: ${reason}`) };
    } finally {
      this.running.delete(child);
    }
  }
}
