// What the scenarios do to runs. It uses only what release 1's client has, since either client may be given.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { AgentClient, HumanRequest, Run, RunEvent } from 'polder/client';
import { OUTSIDE_VARIABLE } from './app/outside.js';

const POLL_MS = 100;
const MAX_POLLS = 1_200;

async function poll<T>(what: string, look: () => Promise<T | undefined | false>): Promise<T> {
  for (let polls = 0; polls < MAX_POLLS; polls++) {
    const found = await look();
    if (found) return found;
    await delay(POLL_MS);
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** Starts a run that continues as new wherever it can. */
export async function startRestless(client: AgentClient, agent: string, input: string, id: string) {
  const args = [input, { alwaysContinueAsNew: true }];
  await client.client.workflow.start(agent, { workflowId: id, taskQueue: client.taskQueue, args });
  return client.get(id);
}

/** Temporal's own reset, to the end of the first workflow task of the latest Temporal run. */
export async function resetToStart(client: AgentClient, run: Run<unknown>) {
  const { runId } = await run.handle.describe();
  const { events } = await run.handle.fetchHistory();
  await client.client.workflowService.resetWorkflowExecution({
    namespace: client.client.options.namespace,
    workflowExecution: { workflowId: run.id, runId },
    workflowTaskFinishEventId: events?.find((event) => event.workflowTaskCompletedEventAttributes)?.eventId,
    requestId: randomUUID(),
  });
}

/** A question's text, or a call such as `pay 200`. */
function subjectOf(request: HumanRequest) {
  if (request.kind === 'question') return request.question;
  return `${request.call.name} ${(request.call.args as { amount: number }).amount}`;
}

export function idOf(requests: HumanRequest[], subject: string) {
  const request = requests.find((one) => subjectOf(one) === subject);
  if (!request) throw new Error(`No request is about "${subject}".`);
  return request.id;
}

/** Waits until the run asks about this, and gives the request's id. */
export function untilAsked(run: Run<unknown>, subject: string) {
  return poll(`${run.id} to ask about "${subject}"`, async () => {
    const requests = await run.pending();
    return requests.find((request) => subjectOf(request) === subject)?.id;
  });
}

export async function untilEvent(run: Run<unknown>, matches: (event: RunEvent) => boolean, after?: string) {
  for await (const event of run.events({ after })) {
    if (matches(event)) return event;
    if (event.type === 'end') throw new Error(`${run.id} ended too early: ${JSON.stringify(event)}`);
  }
  throw new Error(`The events of ${run.id} ended too early.`);
}

export function untilTool(run: Run<unknown>, tool: string, phase: 'started' | 'ended') {
  return untilEvent(run, (event) => event.type === 'tool' && event.tool === tool && event.phase === phase);
}

/** Waits for the reply to a message, and until the run listens for the next. Gives the reply. */
export async function untilReplied(run: Run<unknown>, messageId: string) {
  const reply = await untilEvent(run, (event) => event.type === 'reply' && event.messageId === messageId);
  await untilEvent(run, (event) => event.type === 'listening', reply.cursor);
  return reply.type === 'reply' ? reply.text : undefined;
}

export function untilInHistory(
  run: Run<unknown>,
  attributes: 'timerStartedEventAttributes' | 'workflowExecutionSignaledEventAttributes',
) {
  return poll(`${attributes} in ${run.id}`, async () => {
    const { events } = await run.handle.fetchHistory();
    return events?.some((event) => event[attributes]);
  });
}

/** Waits until the worker has dealt with all that has happened to the run. */
export function untilAtRest(run: Run<unknown>) {
  return poll(`${run.id} to come to rest`, async () => !(await run.handle.describe()).raw.pendingWorkflowTask);
}

/** Waits for the run's end. */
export async function endingOf(run: Run<unknown>) {
  try {
    return { output: await run.result() };
  } catch (error) {
    // Each release has a class of its own for this.
    if (!(error instanceof Error && 'code' in error)) throw error;
    return { error: error.code };
  }
}

/** Makes each payment of an order throw, with a folder where its ledger's file would be. */
export async function whileLedgerFails<T>(order: string, work: () => Promise<T>) {
  const file = join(process.env[OUTSIDE_VARIABLE]!, `${order}.ledger`);
  mkdirSync(file);
  return work().finally(() => rmdirSync(file));
}
