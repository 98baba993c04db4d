import type { Client, WorkflowOptions } from '@temporalio/client';
import type { Priority } from '@temporalio/common';
import { startMemo, type StartOptions, type StartValues } from '../format/workflow.js';
import type { Attachment, ModelId } from '../prompt/messages.js';
import { AgentError, unwrap } from '../core/failure.js';
import { isRecord, utf8, type Json } from '../core/json.js';
import { preview, withinSize } from '../core/text.js';
import { encodePayload } from '../core/values.js';
import { MAX_CALLER_BYTES, MAX_PAYLOAD_BYTES } from '../format/limits.js';
import { checkedLabels, labelHashes } from '../format/labels.js';
import { LABEL_INDEX } from '../format/names.js';
import { checkAttachments } from '../format/people.js';
import { hasLabelIndex } from '../host/label-index.js';

/** Settings of a new run. */
export interface RunOptions<Caller = unknown> {
  /** The workflow id. The default is the agent's name and a random suffix. */
  id?: string;
  /** Overrides every model of the run. */
  model?: ModelId;
  /** Whether text is sent as it is written even while nobody watches. By default it is once the run has had a message. */
  alwaysLive?: boolean;
  /** Temporal's priority and fairness key. The run's calls and sub-agents inherit them. */
  priority?: Priority;
  /** Whose run it is, for nodes, tools and approval rules. No model sees it. */
  caller?: Caller;
  /** To find the run by, and to sum its usage by. */
  labels?: Record<string, string>;
  /** Values that storage starts with, by key name. */
  storage?: Record<string, unknown>;
  /** Files for the model, such as those of `upload`. */
  attachments?: readonly Attachment[];
  /** `join`: if the id was ever used, open or closed, give that run and start nothing. Another input is refused. */
  ifExists?: 'join';
}

/** An agent whose `caller` schema needs a value must be given one. */
export type WithCaller<Caller> = undefined extends Caller ? unknown : { caller: Caller };

const MAX_FAIRNESS_KEY_BYTES = 64;

function priorityProblem(priority: unknown): string | undefined {
  if (!isRecord(priority)) return 'priority must be an object, such as { priorityKey: 1 }';
  const { priorityKey, fairnessKey, fairnessWeight, ...others } = priority;
  const [other] = Object.keys(others);
  if (other !== undefined)
    return `priority takes priorityKey, fairnessKey and fairnessWeight, and no ${preview(other)}`;
  const [key, fairness, weight] = [priorityKey ?? 0, fairnessKey ?? '', fairnessWeight ?? 0];
  if (typeof key !== 'number' || !Number.isInteger(key) || key < 0 || key >= 2 ** 31)
    return 'priority.priorityKey must be a whole number, where 1 goes first';
  if (typeof fairness !== 'string' || utf8(fairness).length > MAX_FAIRNESS_KEY_BYTES)
    return `priority.fairnessKey must be a text of at most ${MAX_FAIRNESS_KEY_BYTES} bytes`;
  if (typeof weight !== 'number' || !Number.isFinite(weight) || weight < 0)
    return 'priority.fairnessWeight must be a number above 0';
  return undefined;
}

export function startValues({ caller, labels, storage, attachments }: Omit<RunOptions, 'model'>): StartValues {
  const values: StartValues = { labels: checkedLabels(labels), attachments: unwrap(checkAttachments(attachments)) };
  if (caller !== undefined) {
    const remedy = 'Pass ids, and read the rest with a tool.';
    values.caller = unwrap(withinSize(encodePayload(caller, 'The caller'), MAX_CALLER_BYTES, 'The caller', remedy));
  }
  if (storage === undefined) return values;
  if (Object.prototype.toString.call(storage) !== '[object Object]')
    throw new AgentError(
      'InvalidInput',
      `The option storage must be an object of values by key name, and is ${preview(storage)}.`,
    );
  const stored = Object.entries(storage).map(
    ([name, value]) => [name, encodePayload(value, `The value of key "${name}"`)] as const,
  );
  return { ...values, storage: Object.fromEntries(stored) };
}

/** What Temporal is told of a new run. */
export async function startSettings(
  client: Client,
  input: unknown,
  given: RunOptions,
): Promise<Pick<WorkflowOptions, 'priority' | 'memo' | 'typedSearchAttributes'> & { args: [Json, StartOptions?] }> {
  const { model, alwaysLive, priority } = given;
  const problem = priority === undefined ? undefined : priorityProblem(priority);
  if (problem) throw new AgentError('InvalidInput', `The option ${problem}. It is ${preview(priority)}.`);
  const stored = encodePayload(input, "The agent's input");
  const values = startValues(given);
  const { labels, storage, attachments } = values;
  const remedy = 'Upload a file, or pass a reference and read the data with a tool.';
  unwrap(
    withinSize(
      (storage ?? attachments) ? [stored, storage, attachments] : stored,
      MAX_PAYLOAD_BYTES,
      'The input',
      remedy,
    ),
  );

  const options: StartOptions = { model: model || undefined, liveText: alwaysLive, ...values, indexed: labels && true };
  const hasOptions = Object.values(options).some((value) => value !== undefined);
  const key = { name: LABEL_INDEX, type: 'KEYWORD_LIST' } as const;
  return {
    args: hasOptions ? [stored, options] : [stored],
    priority,
    memo: startMemo(labels),
    typedSearchAttributes: labels && (await hasLabelIndex(client)) ? [{ key, value: labelHashes(labels) }] : undefined,
  };
}
