// What a run says about itself between commands. Entries ride on the next activity, or on a memo.
import type { Failure } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { UsageTotal } from '../core/usage.js';
import type { RequestEnding } from './people.js';

/** One turn of an agent node, or one decision of a team. */
export interface TraceRecord {
  /** The path of the node that made the record. */
  node: string;
  /** Who ran or decided. */
  agent: string;
  kind: 'turn' | 'decision';
  /** The path of the team, if there is one. */
  team?: string;
  /** The template, or a description of the function, that the prompt came from. */
  promptSource?: string;
  /** The result as text, shortened. */
  result?: string;
  error?: Failure;
  startedAt: number;
  durationMs: number;
  usage: UsageTotal;
}

/** Something that a run notes about itself, as a client is shown it. `visit` is a visit's id. */
export type PublicJournalEvent =
  | { type: 'node'; visit: string }
  /** Nodes passed with no command between them, beyond those that are listed. */
  | { type: 'skipped'; nodes: number }
  /** `attempt()` turned this failure into a value. */
  | { type: 'caught'; visit: string; error: Failure }
  | { type: 'child'; visit: string; workflowId: string }
  /** The request is in the input of its `polder.request` activity. */
  | { type: 'asked'; visit: string; requestId: string }
  | ({ type: 'answered'; visit: string } & RequestEnding)
  /** The run ended with these messages in its inbox. */
  | { type: 'unread'; messageIds: string[] }
  | { type: 'listening'; node: string }
  | { type: 'message'; visit: string; messageId: string }
  | { type: 'reply'; visit: string; text: string; messageId?: string }
  | { type: 'custom'; visit: string; name: string; data: Json }
  | { type: 'trace'; visit: string; record: TraceRecord };

/** The same as it is stored. What is new goes here, since users switch over the public events. */
export type JournalEvent = (
  | Exclude<PublicJournalEvent, { type: 'child' }>
  /** `forUser`: its node is marked so. */
  | { type: 'child'; visit: string; workflowId: string; forUser?: true }
  /** This branch has won its `firstSuccess`. Format 1 does not record it. */
  | { type: 'won'; visit: string }
) & {
  /** It happened at this time, before the run was migrated, and is noted once more. */
  again?: number;
};

/** An event in the journal. `seq` rises by one for each entry, also across continue-as-new. */
export type JournalEntry = JournalEvent & { seq: number };

/** An event in the journal. `seq` rises with each entry, also across continue-as-new. */
export type PublicJournalEntry = PublicJournalEvent & { seq: number };

/** The entries without what only Polder reads. */
export function publicJournal(entries: readonly JournalEntry[]): PublicJournalEntry[] {
  return entries.flatMap((entry) => {
    if (entry.type === 'won') return [];
    const shown = { ...entry };
    delete shown.again;
    if (shown.type === 'child') delete shown.forUser;
    return [shown];
  });
}
