// A tool's `verify` and `undo`, each as a tool of its own, so that they run as its `execute` does. It knows nothing of Temporal.
import { AgentError, failed, type Result } from '../core/failure.js';
import { hashJson } from '../core/hash.js';
import type { Json } from '../core/json.js';
import type { ToolImplementation } from '../core/tool.js';
import { decodeValue } from '../core/values.js';
import { ANY_TOOL, type Finding, type StoredSettlement } from '../format/ledger.js';
import { checkedResult, type RunnableTool } from './execute-tool.js';

const VERIFY_RETRIES = 2;
const UNDO_RETRIES = 4;

export function missingTool(name: string): Result<never> {
  return failed('InvalidToolCall', `This worker has no tool "${name}". Deploy the app's tool files with it.`);
}

function derived(tool: RunnableTool, retries: number, execute: ToolImplementation['execute']): RunnableTool {
  const implementation = { ...tool.implementation, output: undefined, execute };
  return { ...tool, effect: 'idempotent', local: false, retries, implementation };
}

/** Its result is a `Finding`, or null if the tool cannot tell. */
export function verifierOf(tool: RunnableTool): RunnableTool {
  return derived(tool, VERIFY_RETRIES, async (args, ctx) => {
    const said = await tool.implementation.verify?.(args, ctx);
    if (said?.happened === true) return { happened: true, result: await checkedResult(tool, said.result) };
    return said?.happened === false ? { happened: false } : null;
  });
}

export function undoerOf(tool: RunnableTool, result: Json): RunnableTool {
  return derived(tool, UNDO_RETRIES, async (args, ctx) => {
    const { undo } = tool.implementation;
    if (!undo) throw new AgentError('InvalidApp', `"${tool.name}" has no undo on this worker.`, { retryable: false });
    await undo({ args, result: decodeValue(result) }, ctx);
    return null;
  });
}

/** The same for every attempt to undo one entry, and never the key of a call. */
export function undoKey(entry: string): string {
  return hashJson(['undo', entry]);
}

/** A person's word as the ledger takes it. A result must fit the tool's schema. */
export async function findingOf(
  tools: ReadonlyMap<string, RunnableTool>,
  name: string,
  settlement: StoredSettlement,
): Promise<Result<Finding>> {
  // What stands for an unreadable past has no result that a call could get.
  if (!settlement.happened || name === ANY_TOOL) return { ok: true, value: { happened: false } };
  const tool = tools.get(name);
  if (!tool) return missingTool(name);
  const result = await checkedResult(tool, decodeValue(settlement.result));
  if (result.ok) return { ok: true, value: { happened: true, result } };
  const problem = result.error.message.replace(`"${name}" ran, but its result`, 'The result');
  return failed('InvalidAnswer', `${problem}. Give what "${name}" would have returned. This changed nothing.`);
}
