// Lines up the commands that were recorded with those that the code issues now.
import type { LoadedDataConverter } from '@temporalio/common';
import type { coresdk } from '@temporalio/proto';
import type { Json } from '../../core/json.js';
import type { ActivityInput } from '../../format/calls.js';
import { failureIn } from '../../format/failures.js';
import { pathOfVisit } from '../../format/ids.js';
import { ACTIVITY, MEMO_KEY } from '../../format/names.js';
import type { RunMemo } from '../../format/workflow.js';
import type { Ending } from '../../record/facts.js';
import type { Segment } from '../../record/segment.js';
import type { Trace } from './replayer.js';
import type { Divergence } from './report.js';
import { waitText } from '../inspect/wording.js';

type CoreCommand = coresdk.workflow_commands.IWorkflowCommand;

export interface Command {
  readonly task: number;
  /** What Temporal compares. */
  readonly identity: string;
  /** In words. A memo that only records has none. */
  readonly text?: string;
  readonly node?: string;
  readonly ending?: Ending;
}

type Described = Omit<Command, 'task'>;

const OWN_ACTIVITIES: Record<string, string> = {
  [ACTIVITY.model]: 'a model call',
  [ACTIVITY.request]: 'a request to a person',
  [ACTIVITY.checkEdit]: 'a check of edited arguments',
  [ACTIVITY.extension]: 'a limit reached',
  [ACTIVITY.saveState]: 'continue-as-new',
  [ACTIVITY.recall]: 'a write that the ledger answers for',
  [ACTIVITY.verify]: 'a call of verify',
  [ACTIVITY.undo]: 'a call of undo',
  [ACTIVITY.settle]: 'a settlement',
  [ACTIVITY.readLedger]: 'a reading of the ledger',
  [ACTIVITY.awaitStall]: 'a wait for sub-agents',
  [ACTIVITY.take]: 'a wait for an event',
  [ACTIVITY.publish]: 'the publishing of an event',
  [ACTIVITY.hasIndex]: 'the indexing of labels',
  [ACTIVITY.loadState]: 'the loading of saved state',
  [ACTIVITY.readRecording]: 'a reading of the record for a migration',
  [ACTIVITY.reenacted]: 'the end of a migration',
} satisfies Record<(typeof ACTIVITY)[keyof typeof ACTIVITY], string>;

function activity(type: string, id: string, { node }: Partial<ActivityInput> = {}): Described {
  const what = OWN_ACTIVITIES[type] ?? `a call of the tool "${type}"`;
  return { identity: `${type} ${id}`, text: node ? `${what} at ${id.replace(/\?$/, '')}` : what, node };
}

function memo({ waiting, journal }: Partial<RunMemo> = {}): Described {
  const [wait] = waiting ?? [];
  const entered = journal?.findLast((entry) => entry.type === 'node');
  const node = wait?.node ?? (entered && pathOfVisit(entered.visit));
  return {
    identity: 'memo',
    node,
    text: wait && `a wait for ${wait.kind === 'approval' || wait.topic ? 'an' : 'a'} ${waitText(wait)}`,
  };
}

const child = (agent: string, id: string): Described => ({
  identity: `child ${agent} ${id}`,
  text: `the sub-agent ${id}`,
});
const timer: Described = { identity: 'timer', text: 'a timer' };

function end(ending: Ending): Described {
  const { status, failure } = ending;
  const texts: Partial<Record<Ending['status'], string>> = {
    completed: 'the end of the run',
    continued: 'continue-as-new',
  };
  const text =
    texts[status] ?? (status === 'failed' ? `the failure ${failure?.code}: ${failure?.message}` : 'a cancellation');
  return { identity: status, text, node: failure?.node, ending };
}

export function recordedCommands(segment: Segment): Command[] {
  const ownEnd = segment.end && !['terminated', 'timedOut'].includes(segment.end.status) ? [segment.end] : [];
  return [
    ...segment.calls
      .filter(({ local }) => !local)
      .map((call) => ({ ...call, ...activity(call.type, call.id, call.input) })),
    ...segment.children.map((issued) => ({ ...issued, ...child(issued.agent, issued.workflowId) })),
    ...segment.timers.map((issued) => ({ ...issued, ...timer })),
    ...segment.memos.map((issued) => ({ ...issued, ...memo(issued.memo) })),
    ...ownEnd.map((issued) => ({ ...issued, ...end(issued) })),
  ].sort((one, other) => one.eventId - other.eventId);
}

/** Inside the sandbox, payloads have not been through the codecs. */
function described(
  command: CoreCommand,
  { payloadConverter, failureConverter }: LoadedDataConverter,
): Described | undefined {
  const {
    scheduleActivity: call,
    startChildWorkflowExecution: started,
    completeWorkflowExecution: completed,
  } = command;
  const value = <T>(payload?: object | null): T | undefined =>
    payload ? payloadConverter.fromPayload<T>(payload) : undefined;
  if (call) return activity(call.activityType ?? '', call.activityId ?? '', value(call.arguments?.[0]));
  if (started) return child(started.workflowType ?? '', started.workflowId ?? '');
  if (command.startTimer) return timer;
  const written = command.modifyWorkflowProperties?.upsertedMemo?.fields?.[MEMO_KEY];
  if (written) return memo(value(written));
  if (completed) return end({ status: 'completed', output: value<Json>(completed.result) });
  if (command.continueAsNewWorkflowExecution) return end({ status: 'continued' });
  if (command.cancelWorkflowExecution) return end({ status: 'cancelled' });
  const failure = command.failWorkflowExecution?.failure;
  const error = failure && failureConverter.failureToError(failure, payloadConverter);
  return error ? end({ status: 'failed', failure: failureIn(error), stack: error.stack }) : undefined;
}

/** A command that is cancelled in the task that issued it never reaches the server. */
function isWithdrawn(
  { scheduleActivity, startTimer, startChildWorkflowExecution }: CoreCommand,
  others: CoreCommand[],
): boolean {
  return others.some(
    ({ requestCancelActivity, cancelTimer, cancelChildWorkflowExecution }) =>
      (scheduleActivity && requestCancelActivity?.seq === scheduleActivity.seq) ||
      (startTimer && cancelTimer?.seq === startTimer.seq) ||
      (startChildWorkflowExecution &&
        cancelChildWorkflowExecution?.childWorkflowSeq === startChildWorkflowExecution.seq),
  );
}

export function issuedCommands({ seen }: Trace, converter: LoadedDataConverter): Command[] {
  const byTask = new Map<number, CoreCommand[]>();
  for (const one of seen)
    if (one.type === 'commands')
      byTask.set(one.task, [...(byTask.get(one.task) ?? []), ...(one.commands as CoreCommand[])]);
  return [...byTask].flatMap(([task, commands]) =>
    commands.flatMap((command) => {
      const found = isWithdrawn(command, commands) ? undefined : described(command, converter);
      return found ? [{ ...found, task }] : [];
    }),
  );
}

/** The first of the commands that can be put in words, at the node that the commands up to it name. */
export function firstInWords(commands: readonly Command[]): { text?: string; node?: string } {
  const index = commands.findIndex(({ text }) => text);
  const { text, node } = commands[index] ?? {};
  const near = commands.slice(0, Math.max(index, 0) + 1).findLast((command) => command.node)?.node;
  return { text: text && !node && near ? `${text} after entering ${near}` : text, node: node ?? near };
}

export function firstDifference(
  recorded: readonly Command[],
  issued: readonly Command[],
): (Divergence & { task: number }) | undefined {
  const differs = recorded.findIndex(({ identity }, index) => identity !== issued[index]?.identity);
  const index = differs >= 0 ? differs : recorded.length;
  if (differs < 0 && issued.length === recorded.length) return undefined;
  // The memos just before say which node a timer or a sub-agent belongs to.
  const from = recorded.slice(0, index).findLastIndex(({ text }) => text !== undefined) + 1;
  const [was, is] = [firstInWords(recorded.slice(from)), firstInWords(issued.slice(from))];
  return {
    task: Math.min(recorded[index]?.task ?? Infinity, issued[index]?.task ?? Infinity),
    node: was.node ?? is.node,
    recorded: was.text ?? 'nothing more',
    now: is.text ?? 'nothing at that point',
  };
}
