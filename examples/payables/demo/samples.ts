// Sends the sample invoices as a clerk would, and tells what becomes of each.
import { readFile } from 'node:fs/promises';
import type { AgentClient, Run } from 'polder/client';
import { Outcome } from '../schemas.js';
import { webUrl } from '../settings.js';

const SAMPLES = [
  { clerk: 'amy', file: 'paper.pdf' },
  { clerk: 'amy', file: 'paper-reminder.pdf' },
  { clerk: 'amy', file: 'cables.pdf' },
  { clerk: 'amy', file: 'desks.pdf' },
  { clerk: 'gil', file: 'desks.pdf' },
  { clerk: 'gil', file: 'pumps.pdf' },
];

async function send(clerk: string, file: string): Promise<string> {
  const body = await readFile(new URL(`invoices/${file}`, import.meta.url));
  const response = await fetch(`${webUrl}/invoices/${file}`, {
    method: 'PUT',
    headers: { cookie: `user=${clerk}` },
    body,
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.text()).trim();
}

/** Follows a run until it ends, or waits for a person. */
async function fateOf(run: Run<unknown>): Promise<string> {
  for await (const event of run.events()) {
    if (event.type === 'custom' && event.name === 'polder.blocked')
      return `blocked: ${(event.data as { reason: string }).reason}`;
    if (event.type !== 'request') continue;
    const [request] = await run.pending();
    if (request?.kind === 'question') return `waits for the ${request.assignee ?? 'operator'}: ${request.question}`;
  }
  try {
    const { status, detail } = Outcome.parse(await run.result());
    return `${status}: ${detail}`;
  } catch (error) {
    return String(error);
  }
}

export async function sendSamples(client: AgentClient): Promise<void> {
  for (const { clerk, file } of SAMPLES) {
    const id = await send(clerk, file);
    console.log(`${id.padEnd(24)} ${await fateOf(client.get(id))}`);
  }
}
