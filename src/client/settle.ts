// The way of a person's word on a ledger entry to the open run, or the sub-agent, that holds it.
import { setTimeout as delay } from 'node:timers/promises';
import { AgentError, errorOf, unwrap } from '../core/failure.js';
import { preview } from '../core/text.js';
import type { Settlement } from '../core/tool.js';
import { storedSettlement, unsettleable, type SettleMessage, type StoredSettlement } from '../format/ledger.js';
import { UPDATE } from '../format/names.js';
import { readLedger } from '../record/ledger.js';
import type { RunLink } from './run-link.js';
import type { SegmentRef } from '../format/calls.js';

/** A run that continues as new, or a sub-agent that ends, hands the entry on between the look and the word. */
const TRIES = 5;
const RETRY_AFTER_MS = 200;

async function trySettling(link: RunLink, id: string, settlement: StoredSettlement): Promise<void> {
  const { entries, open, parents, tip } = await readLedger(link.client, link.id);
  const found = entries.find(({ entry }) => entry.id === id);
  const problem = unsettleable(id, found?.entry);
  if (problem) throw errorOf(problem);
  if (tip.end && tip.end.status !== 'continued') {
    const message = `The run ${preview(link.id)} has ended, so this changed nothing. Give the settlement to resume.`;
    throw new AgentError('RunClosed', message);
  }
  // When a sub-agent ends, its entries go to the one that started it.
  function holding(id: string | undefined): SegmentRef {
    if (id === undefined) return tip;
    return open.find(({ live, segment }) => live && segment.workflowId === id)?.segment ?? holding(parents.get(id));
  }
  const { workflowId, runId } = holding(found?.holder);
  await link.to(workflowId).update(UPDATE.settle, { entry: id, settlement, runId } satisfies SettleMessage);
}

export async function settleEntry(link: RunLink, id: string, given: Settlement & { by?: string }): Promise<void> {
  const settlement = unwrap(storedSettlement(given));
  for (let tries = 1; ; tries++) {
    try {
      return await trySettling(link, id, settlement);
    } catch (error) {
      const mayHaveMoved =
        error instanceof AgentError && ['RunOpen', 'RunClosed', 'UnknownRequest'].includes(error.code);
      if (!mayHaveMoved || error.cause === undefined || tries === TRIES) throw error;
      await delay(RETRY_AFTER_MS);
    }
  }
}
