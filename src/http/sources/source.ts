// Where a handler's runs are: on a server, or in a file.
import type { AgentClient } from '../../client/agent-client.js';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { Labels } from '../../format/labels.js';
import type { HumanRequest } from '../../format/people.js';
import type { LedgerSurvey } from '../../record/ledger.js';
import type { ListOptions, RunSummary } from '../../record/list-runs.js';
import type { StoredRun } from '../../record/stored-run.js';
import type { UsageTotal } from '../../core/usage.js';
import type { OfRun, Session } from '../shapes.js';
import type { User } from '../user.js';

/** A run that the user may see. What is read of it stays with that run, even if its id is used again meanwhile. */
export interface FoundRun {
  readonly id: string;
  /** Temporal's id of its latest segment. */
  readonly segmentId: string;
  readonly about: OfRun;
  readonly open: boolean;
  /** With `latest`, without the segments before the latest. */
  stored(latest?: boolean): Promise<StoredRun>;
  ledger(): Promise<LedgerSurvey>;
  requests(): Promise<HumanRequest[]>;
}

export type RunSelection = Pick<ListOptions, 'agent' | 'labels' | 'since' | 'until'>;

export interface RunSource {
  readonly about: Session['source'];
  /** For all that changes a run or watches it. A file has none, and throws. */
  client(): AgentClient;
  /** One answer for a run that is not there, and for one that is not the user's. */
  find(id: string, user: User): Promise<FoundRun>;
  list(options: ListOptions): Promise<RunSummary[]>;
  requests(filter: { labels?: Labels; assignee?: string }): Promise<(HumanRequest & OfRun)[]>;
  /** Of at most `limit` runs. */
  usage(selection: RunSelection, limit: number): Promise<{ startedAt: number; used: UsageTotal }[]>;
}

export function noSuchRun(id: string): AgentError {
  return new AgentError('UnknownRun', `There is no run ${preview(id)}. Look for it in the list of runs.`);
}
