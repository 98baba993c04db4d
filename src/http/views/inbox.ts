// Requests and ledger entries, with what a form needs to answer them.
import { publicEntry } from '../../format/ledger.js';
import type { HumanRequest } from '../../format/people.js';
import type { AppCatalog } from '../../operations/app-catalog.js';
import type { InboxRequest, Ledger, OfRun } from '../shapes.js';
import type { FoundRun } from '../sources/source.js';
import { entryOfRequest, type User } from '../user.js';

export function inboxRequest(request: HumanRequest & OfRun, user: User, app: AppCatalog | undefined): InboxRequest {
  return {
    ...request,
    mayAnswer: user.missingRole(request) === undefined,
    tool: request.kind === 'approval' ? app?.tool(request.call.name) : undefined,
    entry: entryOfRequest(request),
  };
}

export async function requestsView(run: FoundRun, user: User, app: AppCatalog | undefined): Promise<InboxRequest[]> {
  return (await run.requests()).map((request) => inboxRequest({ ...request, ...run.about }, user, app));
}

export async function ledgerView(run: FoundRun, app: AppCatalog | undefined): Promise<Ledger> {
  const { entries, gaps } = await run.ledger();
  return {
    entries: entries.map(({ entry, madeAt, triedAt }) => ({
      ...publicEntry(entry),
      madeAt,
      triedAt,
      undoing: entry.doubt === 'undoing' || undefined,
      resultSchema: app?.resultSchema(entry.tool),
    })),
    gaps,
  };
}
