// The ledger's short activities: answering for a call, verifying one, undoing one, and taking a person's word.
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/workflow';
import { failed, type Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { ToolContext } from '../core/tool.js';
import type { AwaitStallInput, RecallInput, SettleInput, ToolOutput, UndoInput, VerifyInput } from '../format/calls.js';
import { ANY_TOOL, type Finding, type Stalled } from '../format/ledger.js';
import { QUERY } from '../format/names.js';
import { outcomeOfAllAttempts } from './attempts.js';
import { awaitedTool } from './awaited-tool.js';
import { currentClient, currentRun, readOwnSegment, toolContext, type ToolSupplies } from './current-activity.js';
import { executeTool, type Execution, type RunnableTool } from './execute-tool.js';
import { findingOf, missingTool, undoerOf, undoKey, verifierOf } from './tool-recovery.js';

type Tools = ReadonlyMap<string, RunnableTool>;

const STALL_POLL_MS = 250;
const STALL_PATIENCE_MS = 10 * 60_000;

/** It runs no tool. It is there so that the history shows the call, and what it was given in the place of running. */
export async function recallActivity({ claims, result, source, tool }: RecallInput): Promise<ToolOutput> {
  if (result) return { ...result, ...(claims !== undefined && { reused: true }) };
  const segment = source && (await readOwnSegment(source));
  const outputs = segment?.calls
    .filter(({ input }) => input.key === claims)
    .map(({ end }) => end?.output as ToolOutput);
  const found = outputs?.findLast((output) => output?.ok);
  if (found?.ok) return { ok: true, value: found.value, reused: true };
  const message = `"${tool}" ran before the run went back, and is not run again. Its result was too large to keep, and the history that held it is gone. Settle the entry ${claims} with that result.`;
  return { ...failed('InvalidHistory', message), reused: true };
}

/** Runs what stands for a tool's `verify` or `undo`, and leaves the waits between its attempts to Temporal. */
async function attempt(tool: RunnableTool, args: Json, context: ToolContext): Promise<Execution> {
  const execution = await executeTool(tool, args, context);
  const { result, retry } = execution;
  const outcome = outcomeOfAllAttempts(execution);
  if (!result.ok && retry) throw ApplicationFailure.retryable(result.error.message, result.error.code);
  return { result, outcome };
}

export function verifyActivity(tools: Tools, supplies: ToolSupplies): (input: VerifyInput) => Promise<Result<Json>> {
  return async (input) => {
    const { entry, tool: name, args } = input;
    const tool = awaitedTool(tools, name);
    return tool
      ? (await attempt(verifierOf(tool), args, toolContext(input, entry, supplies))).result
      : missingTool(name);
  };
}

export function undoActivity(tools: Tools, supplies: ToolSupplies): (input: UndoInput) => Promise<ToolOutput> {
  return async (input) => {
    const { entry, tool: name, args, result: undone } = input;
    const tool = awaitedTool(tools, name);
    // An earlier attempt may have run on a worker that has it.
    if (!tool) return { ...missingTool(name), outcome: 'cutOff' };
    const { result, outcome } = await attempt(
      undoerOf(tool, undone),
      args,
      toolContext(input, undoKey(entry), supplies),
    );
    return { ...result, outcome };
  };
}

export function settleActivity(tools: Tools): (input: SettleInput) => Promise<Result<Finding>> {
  return async ({ entry, tool, settlement, runId }) => {
    if ('undone' in settlement) return { ok: true, value: { undone: true } };
    // "It did not happen" let the call run again, and that was cut off too. A reset then re-applies the old word.
    if (runId !== undefined && runId !== currentRun().runId)
      return failed(
        'RunOpen',
        'The run has moved on since the entry was read. Look at its ledger, and settle it again.',
      );
    // With no entry it is a check for `resume`, whose caller waits and can try again.
    if (entry && settlement.happened && tool !== ANY_TOOL) awaitedTool(tools, tool);
    return findingOf(tools, tool, settlement);
  };
}

async function isStalled(workflowId: string): Promise<boolean> {
  const { stalled, children } = await currentClient().workflow.getHandle(workflowId).query<Stalled>(QUERY.stalled);
  return stalled && (await allStalled(children));
}

async function allStalled(workflowIds: readonly string[]): Promise<boolean> {
  // One that does not answer has yet to start, or is between two segments.
  for (const workflowId of workflowIds) if (!(await isStalled(workflowId).catch(() => false))) return false;
  return true;
}

/** Whether the sub-agents, at any depth, have all stalled. Two looks must agree, since one may wake another. */
export async function awaitStallActivity({ children }: AwaitStallInput): Promise<boolean> {
  const giveUpAt = Date.now() + STALL_PATIENCE_MS;
  let agreeing = 0;
  while (agreeing < 2 && Date.now() < giveUpAt) {
    await Context.current().sleep(STALL_POLL_MS);
    agreeing = (await allStalled(children)) ? agreeing + 1 : 0;
  }
  return agreeing === 2;
}
