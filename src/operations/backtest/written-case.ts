// A case with no history: an input, and what is expected.
import { agentNamed, type App } from '../../app/load-app.js';
import { AgentError } from '../../core/failure.js';
import { takeJson } from '../../core/from-json.js';
import { hashJson } from '../../core/hash.js';
import { isRecord, type JsonObject } from '../../core/json.js';
import { preview, suggestion } from '../../core/text.js';
import { encodePayload } from '../../core/values.js';
import { checkedLabels } from '../../format/labels.js';
import type { Step } from '../../format/recording.js';
import type { WholeRecording } from '../../record/whole-recording.js';
import { blankRecording } from './blank-recording.js';

/** A case with no history, which is also a line of a JSON Lines file. */
export interface WrittenCase {
  /** The default is its file and line. */
  id?: string;
  /** The default is the one that the back-test names, or the app's only one. */
  agent?: string;
  input: unknown;
  /** For the scorers. With none, it is the output. */
  expected?: unknown;
  caller?: unknown;
  labels?: Record<string, string>;
  storage?: Record<string, unknown>;
  /** What `nextMessage` gives, in order. After the last the run waits. */
  messages?: readonly string[];
}

const FIELDS = ['id', 'agent', 'input', 'expected', 'caller', 'labels', 'storage', 'messages'];

function invalid(problem: string): AgentError {
  return new AgentError('InvalidInput', problem);
}

function checkShape(given: unknown): asserts given is WrittenCase {
  const shape = 'A case is {"input": …, "expected": …}, one to a line.';
  if (!isRecord(given)) throw invalid(`It is ${Array.isArray(given) ? 'a list' : preview(given)}. ${shape}`);
  const unknown = Object.keys(given).find((name) => !FIELDS.includes(name));
  if (unknown !== undefined)
    throw invalid(`It has ${preview(unknown)}.${suggestion(unknown, FIELDS)} A case takes: ${FIELDS.join(', ')}.`);
  if (!('input' in given)) throw invalid(`It has no "input". ${shape}`);
  const { id = '', agent = '', storage = {}, messages = [] } = given;
  if (!['string', 'number'].includes(typeof id) || typeof agent !== 'string')
    throw invalid('"id" and "agent" must be text.');
  if (!isRecord(storage)) throw invalid('"storage" must be an object of values by key name.');
  if (!Array.isArray(messages) || messages.some((text) => typeof text !== 'string'))
    throw invalid('"messages" must be a list of texts.');
}

function agentName({ agents }: App, named: string | undefined): string {
  const names = [...agents.keys()];
  if (named !== undefined || names.length === 1) return named ?? names[0] ?? '';
  throw invalid(`It names no agent. Give it "agent", or pass --agent with one of: ${names.join(', ')}.`);
}

export async function writtenCase(
  app: App,
  given: unknown,
  defaults: { id: string; agent?: string },
): Promise<{ id: string; recording: WholeRecording; expected: unknown }> {
  checkShape(given);
  const { expected, storage, messages = [] } = given;
  const id = String(given.id ?? defaults.id);
  const agent = agentNamed(app, agentName(app, given.agent ?? defaults.agent));
  const input = encodePayload(await takeJson(agent.input, given.input, 'Its input'), 'The input');
  const caller = await takeJson(agent.caller, given.caller, 'Its caller');
  const at = Date.now();
  const wait = { kind: 'message', id: '', node: '', startedAt: at } as const;
  const steps: Step[] = messages.map((text, index) => ({
    ...wait,
    message: { id: `message-${index + 1}`, text },
    end: { at, order: index },
  }));
  const recording: WholeRecording = {
    ...blankRecording(agent.name, { scope: hashJson([id, agent.name, input]), at }),
    base: { workflowId: id, runId: '' },
    input,
    storage: storage && (encodePayload(storage, 'The storage') as JsonObject),
    options: {
      caller: caller === undefined ? undefined : encodePayload(caller, 'The caller'),
      labels: checkedLabels(given.labels),
    },
    steps: [...steps, wait],
  };
  return { id, recording, expected };
}
