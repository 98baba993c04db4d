import { randomUUID } from 'node:crypto';
import { WorkflowFailedError, type Client } from '@temporalio/client';
import type { App } from '../../app/load-app.js';
import { AgentError, describeFailure, type Result } from '../../core/failure.js';
import { isRecord } from '../../core/json.js';
import { preview } from '../../core/text.js';
import type { ExtensionInput, SettleInput } from '../../format/calls.js';
import type { Finding } from '../../format/ledger.js';
import { CHECK_SETTLEMENT, FORMAT } from '../../format/names.js';
import { NOT_REAPPLIED } from '../../host/grpc.js';
import { limitReached } from '../../record/last-work.js';
import { readSegment, serverStore } from '../../record/segment.js';
import { everySegment, loadRun, type StoredRun } from '../../record/stored-run.js';
import { loadAppSide } from '../load-app-side.js';
import type { Replayer } from '../replay/replayer.js';
import { underLock } from '../run-lock.js';
import type { SettlementCheck } from './ledger-plan.js';
import { prepareResume, type PreparedResume, type ResumeOptions, type ResumePlan } from './plan.js';
import { moveAfterReset } from './version.js';

const CHECK_TIMEOUT = 30_000;

function stillOpen(id: string): AgentError {
  return new AgentError(
    'RunOpen',
    `The run ${preview(id)} is still open, so there is nothing to resume. Wait for it, or cancel it first.`,
  );
}

function refuseUnresumable(run: StoredRun, { from, settle = {} }: ResumeOptions): void {
  const { workflowId, parentId, options, end } = run.last;
  const id = preview(workflowId);
  if (!end) throw stillOpen(workflowId);
  if (options.parent)
    throw new AgentError(
      'InvalidInput',
      `${id} is a sub-agent, whose result nobody waits for now. Resume ${preview(parentId)}.`,
    );
  if (end.status === 'completed' && from === undefined && Object.keys(settle).length === 0)
    throw new AgentError('RunClosed', `The run ${id} has completed. To run part of it again, name a node with --from.`);
  const open = everySegment(run).find((segment) => !segment.end);
  if (open) {
    throw new AgentError(
      'RunOpen',
      `The sub-agent ${preview(open.workflowId)} is still open. It ends once a worker has cancelled it: resume the run then.`,
    );
  }
}

/** The calls before the point are not made again, so the code must still make them. */
async function refuseChangedCode(replayer: Replayer, { point }: PreparedResume): Promise<void> {
  const { divergenceBefore } = await loadAppSide();
  const found = await divergenceBefore(replayer, point.segment, point.task);
  if (!found) return;
  throw new AgentError(
    'CodeChanged',
    `The code no longer fits what the run has done. Recorded: ${found.recorded}. Now: ${found.now}. ` +
      'Go back to before that node with --from, or guard the edit with patched().',
    { node: found.node },
  );
}

/** A run that would stop at the same limit at once is not worth a reset. */
async function refuseSameLimit(replayer: Replayer, run: StoredRun, options: ResumeOptions): Promise<void> {
  const { failure } = run.last.end ?? {};
  const limit = (limitReached(run.last)?.input as ExtensionInput | undefined)?.limit;
  if (!failure || !limit || limit === 'timeoutMs' || options.from !== undefined) return;
  if (limit === 'iterations' ? options.iterations : options.budget?.[limit]) return;
  const { divergenceBefore } = await loadAppSide();
  if (await divergenceBefore(replayer, run.last, Infinity)) return;
  const flag = limit === 'modelCalls' ? 'model-calls' : limit;
  throw new AgentError(
    failure.code,
    `The run would stop at the same limit again. Add to it with --${flag}, or raise it in the code. It ended with ${describeFailure(failure)}`,
  );
}

/** A tool's schema is in the app's code. A client that has none asks a worker. */
function settlementCheck(client: Client, { last }: StoredRun, app?: App): SettlementCheck {
  return async (tool, settlement) => {
    if (!settlement.happened) return { ok: true, value: { happened: false } };
    if (app) return (await loadAppSide()).findingOf(app.tools, tool, settlement);
    const input: SettleInput = { format: FORMAT, node: '', run: { original: '' }, entry: '', tool, settlement };
    const workflowId = `${CHECK_SETTLEMENT}:${randomUUID()}`;
    try {
      const options = { workflowId, taskQueue: last.taskQueue, args: [input], workflowExecutionTimeout: CHECK_TIMEOUT };
      return (await client.workflow.execute(CHECK_SETTLEMENT, options)) as Result<Finding>;
    } catch (cause) {
      if (!(cause instanceof WorkflowFailedError)) throw cause;
      const message = `No worker on the task queue ${preview(last.taskQueue)} has checked the result, so nothing was changed. Start one, or give resume the app's folder.`;
      throw new AgentError('NoWorker', message, { cause });
    }
  };
}

/** The app holds the schemas, so nothing is repaired without it. */
function refuseUncheckable({ set, results, by }: ResumeOptions, replayer: Replayer | undefined): void {
  if ([set, results].some((values) => values !== undefined && !isRecord(values)))
    throw new AgentError('InvalidInput', 'The options set and results are objects of values, by key name and by call.');
  if (by !== undefined && typeof by !== 'string') throw new AgentError('InvalidInput', '"by" must be text.');
  if (replayer || Object.keys({ ...set, ...results }).length === 0) return;
  throw new AgentError(
    'InvalidInput',
    "A value that is set or supplied is checked by its schema, which is in the app's code. Give resume the app's folder, as app.",
  );
}

export async function withReplayerOf<T>(
  app: App | string | undefined,
  work: (replayer?: Replayer) => Promise<T>,
): Promise<T> {
  return app === undefined ? work() : (await loadAppSide()).withReplayer(app, work);
}

export async function planResumeWith(
  client: Client,
  id: string,
  options: ResumeOptions,
  replayer: Replayer | undefined,
): Promise<PreparedResume & { run: StoredRun }> {
  refuseUncheckable(options, replayer);
  const run = await loadRun(serverStore(client), { workflowId: id });
  refuseUnresumable(run, options);
  const repairs = replayer && (await (await loadAppSide()).checkRepairs(replayer, run, options));
  const prepared = await prepareResume(client, run, options, settlementCheck(client, run, replayer?.app), repairs);
  if (replayer) {
    await refuseChangedCode(replayer, prepared);
    await refuseSameLimit(replayer, run, options);
  }
  return { ...prepared, run };
}

/** Checks that a run can be resumed, and works out how. It changes nothing. */
export function planResume(
  client: Client,
  id: string,
  options: ResumeOptions,
  app?: App | string,
): Promise<PreparedResume & { run: StoredRun }> {
  return withReplayerOf(app, (replayer) => planResumeWith(client, id, options, replayer));
}

async function reset(
  client: Client,
  { plan, point, note, run }: PreparedResume & { run: StoredRun },
): Promise<ResumePlan> {
  // A reset terminates whatever is running under the id, such as somebody else's resume.
  const { runId: current } = await client.workflow.getHandle(plan.id).describe();
  if (current !== run.last.runId) {
    if (!(await readSegment(serverStore(client), { workflowId: plan.id }))?.end) throw stillOpen(plan.id);
    throw new AgentError('RunClosed', `The run ${preview(plan.id)} has been resumed meanwhile. Inspect it again.`);
  }
  const hasMessages = run.segments
    .slice(run.segments.indexOf(point.segment))
    .some((segment) => segment.messages.some(({ eventId }) => segment !== point.segment || eventId > point.task));
  // Updates are re-applied all or none. Answers that come along with messages are set aside by `askAgain`.
  const dropUpdates = note.from !== undefined && !hasMessages;
  const { runId } = await client.workflowService.resetWorkflowExecution({
    namespace: client.options.namespace,
    workflowExecution: { workflowId: plan.id, runId: point.segment.runId },
    workflowTaskFinishEventId: point.task as never,
    reason: JSON.stringify(note),
    requestId: randomUUID(),
    resetReapplyExcludeTypes: dropUpdates ? [NOT_REAPPLIED.updates] : [],
    postResetOperations: plan.movesTo ? [moveAfterReset(plan.movesTo)] : [],
    identity: client.options.identity,
  });
  return { ...plan, runId };
}

export async function carryOutResume(
  client: Client,
  prepared: PreparedResume & { run: StoredRun },
): Promise<ResumePlan> {
  const done = await underLock(client, prepared.run.last.runId, () => reset(client, prepared));
  if (done) return done.value;
  const message = `Somebody else is resuming the run ${preview(prepared.plan.id)}. If it stays closed, try again in a moment.`;
  throw new AgentError('RunOpen', message);
}

export async function resumeRun(client: Client, id: string, options: ResumeOptions = {}): Promise<ResumePlan> {
  const prepared = await planResume(client, id, options, options.app);
  return options.dryRun ? prepared.plan : carryOutResume(client, prepared);
}
