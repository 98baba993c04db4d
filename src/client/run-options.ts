import type { Priority } from '@temporalio/common';
import type { StartOptions } from '../format/workflow.js';
import type { ModelId } from '../prompt/messages.js';
import { AgentError, unwrap } from '../core/failure.js';
import { isRecord, utf8 } from '../core/json.js';
import { preview, withinSize } from '../core/text.js';
import { encodePayload } from '../core/values.js';
import { MAX_PAYLOAD_BYTES } from '../format/limits.js';

/** Settings of a new run. */
export interface RunOptions {
  /** The workflow id. The default is the agent's name and a random suffix. */
  id?: string;
  /** Overrides every model of the run. */
  model?: ModelId;
  /** Whether text is sent as it is written even while nobody watches. By default it is once the run has had a message. */
  liveText?: boolean;
  /** Temporal's priority and fairness key. The run's calls and sub-agents inherit them. */
  priority?: Priority;
}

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

/** What Temporal is told of a new run. */
export function startSettings(
  input: unknown,
  { model, liveText, priority }: RunOptions,
): { args: unknown[]; priority?: Priority } {
  const problem = priority === undefined ? undefined : priorityProblem(priority);
  if (problem) throw new AgentError('InvalidInput', `The option ${problem}. It is ${preview(priority)}.`);
  const stored = encodePayload(input, "The agent's input");
  unwrap(withinSize(stored, MAX_PAYLOAD_BYTES, 'The input', 'Pass a reference, and read the data with a tool.'));
  const options: StartOptions = { model: model || undefined, liveText };
  return { args: model || liveText !== undefined ? [stored, options] : [stored], priority };
}
