// Holds the values that a person gives `resume` to the app's schemas, and finds the visits and the calls that they are for.
import type { App } from '../../app/load-app.js';
import { AgentError, unwrap } from '../../core/failure.js';
import { fromJson } from '../../core/from-json.js';
import type { Json } from '../../core/json.js';
import { validate } from '../../core/schema.js';
import { preview, suggestion } from '../../core/text.js';
import { encodePayload, encodeValue } from '../../core/values.js';
import type { ModelInput, ToolInput } from '../../format/calls.js';
import type { StorageEdit, SuppliedResult } from '../../format/repairs.js';
import { storageKeysOf } from '../../graph/agent-keys.js';
import { storedMessage } from '../../prompt/transcript.js';
import { kindOf, toolNameOf } from '../../record/calls.js';
import { readerOf, requestFrom } from '../../record/model-requests.js';
import type { StoredRun } from '../../record/stored-run.js';
import type { Replayer } from '../replay/replayer.js';
import { entryOf } from './ledger-plan.js';
import { namedCall, type NamedCall } from './named-call.js';
import type { ResumeOptions } from './plan.js';
import type { CheckedRepairs } from './repair-plan.js';
import { pointOfNode } from './reset-point.js';
import { stoppingVisits } from './stopping-place.js';
import { suppliedReply } from './supplied-reply.js';

export async function storageValue({ agents }: App, agentName: string, name: string, given: unknown): Promise<Json> {
  const agent = [...agents.values()].find((one) => one.name === agentName);
  if (!agent) throw new AgentError('CodeChanged', `The app has no agent ${preview(agentName)}, whose keys are needed.`);
  const keys = storageKeysOf(agent);
  const key = keys.get(name);
  if (!key) {
    const names = [...keys.keys()];
    throw new AgentError(
      'InvalidInput',
      `The agent "${agentName}" has no storage key ${preview(name)}.${suggestion(name, names)} Its keys are: ${names.join(', ') || 'none'}.`,
    );
  }
  const what = `The value of key "${name}"`;
  if (!key.schema) return encodeValue(given, what);
  const unfit = `${what} does not fit its schema`;
  const value = unwrap(await validate(fromJson(key.schema), given, 'InvalidStorageValue', unfit));
  // Each read checks the stored value, and what a schema has transformed may not pass it again.
  unwrap(await validate(key.schema, value, 'InvalidStorageValue', unfit));
  return encodeValue(value, what);
}

async function checkedEdits(replayer: Replayer, run: StoredRun, options: ResumeOptions): Promise<StorageEdit[]> {
  const { set = {}, from, by } = options;
  if (Object.keys(set).length === 0) return [];
  const places =
    from === undefined
      ? await stoppingVisits(replayer, run)
      : pointOfNode(run, from).visits.map((visit) => ({ visit, agent: run.last.agent }));
  const edits: StorageEdit[] = [];
  for (const { visit, agent } of places)
    for (const [key, given] of Object.entries(set))
      edits.push({ visit, key, value: await storageValue(replayer.app, agent, key, given), by });
  return edits;
}

async function toolResult({ tools }: App, { call }: NamedCall, given: unknown): Promise<Json> {
  const name = toolNameOf(call);
  const tool = tools.get(name);
  if (!tool) throw new AgentError('CodeChanged', `The app has no tool ${preview(name)}, whose schema is needed.`);
  const what = `The result for "${name}"`;
  // What such a tool tells a model is not its output.
  const schema = (call.input as ToolInput).forModel ? undefined : tool.implementation.output;
  if (!schema) return encodePayload(given, what);
  return encodePayload(
    unwrap(await validate(fromJson(schema), given, 'InvalidAnswer', `${what} does not fit its output schema`)),
    what,
  );
}

async function checkedResult(app: App, named: NamedCall, given: unknown): Promise<SuppliedResult> {
  const { segment, call, id, node } = named;
  const about = { key: entryOf(call) ?? '', call: id, node };
  if (kindOf(call) !== 'model') return { ...about, tool: toolNameOf(call), value: await toolResult(app, named, given) };
  const request = requestFrom(readerOf(segment), call.input as ModelInput);
  return { ...about, value: storedMessage(suppliedReply(given, request, about.key, `The reply for ${node}`)) };
}

/** It changes nothing. */
export async function checkRepairs(
  replayer: Replayer,
  run: StoredRun,
  options: ResumeOptions,
): Promise<CheckedRepairs> {
  const results: CheckedRepairs['results'] = [];
  for (const [wanted, given] of Object.entries(options.results ?? {})) {
    const placed = namedCall(run, wanted);
    const result = { ...(await checkedResult(replayer.app, placed, given)), by: options.by };
    if (results.some((other) => other.result.key === result.key))
      throw new AgentError('InvalidInput', `The call ${result.call} is given two results. Give it one.`);
    results.push({ placed, result });
  }
  return { edits: await checkedEdits(replayer, run, options), results };
}
