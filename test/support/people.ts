import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { AgentClient, Run, RunEvent } from 'polder/client';
import { expect } from 'vitest';
import { tempFolder } from './folders.js';

export const APP = 'test/apps/people';
export const PATIENCE = { timeout: 40_000 };

export const newLedger = () => join(tempFolder(), 'ledger');

/** The message that makes the model call these tools. */
export function callsTo(ledger: string, ...calls: [name: string, args?: object][]) {
  return JSON.stringify(calls.map(([name, args]) => ({ name, args: { ledger, ...args } })));
}

export async function waitingFor(run: Run<unknown>, count = 1, kind?: string) {
  let requests: Awaited<ReturnType<typeof run.pending>> = [];
  const matching = async () =>
    (requests = await run.pending()).filter((request) => request.kind === (kind ?? request.kind));
  await expect.poll(matching, PATIENCE).toHaveLength(count);
  return requests;
}

/** Starts a run that continues as new wherever it can. */
export async function startRestless(client: AgentClient, agent: string, input: unknown) {
  const workflowId = randomUUID();
  const args = [input, { alwaysContinueAsNew: true }];
  await client.client.workflow.start(agent, { workflowId, taskQueue: client.taskQueue, args });
  return client.get(workflowId);
}

/** The events up to and with the first that passes, or all. */
export async function collect(events: AsyncIterable<RunEvent>, isLast?: (event: RunEvent) => boolean) {
  const seen: RunEvent[] = [];
  for await (const event of events) {
    seen.push(event);
    if (isLast?.(event)) break;
  }
  return seen;
}

export function ofType<Type extends RunEvent['type']>(events: RunEvent[], type: Type) {
  return events.filter((event): event is RunEvent & { type: Type } => event.type === type);
}

export async function replyAfter(run: Run<unknown>, { cursor, messageId }: { cursor: string; messageId: string }) {
  const isReply = (event: RunEvent) => event.type === 'reply' && event.messageId === messageId;
  return ofType(await collect(run.events({ after: cursor }), isReply), 'reply').at(-1)?.text;
}

export function textOf(events: RunEvent[]) {
  return events.reduce(
    (text, event) => (event.type === 'restart' ? '' : event.type === 'textDelta' ? text + event.text : text),
    '',
  );
}

export async function codesOf(answers: Promise<unknown>[]) {
  const settled = await Promise.allSettled(answers);
  return settled.map((outcome) => (outcome.status === 'fulfilled' ? 'accepted' : outcome.reason.code)).sort();
}

export function gate() {
  let open!: () => void;
  return { opened: new Promise<void>((resolve) => (open = resolve)), open };
}
