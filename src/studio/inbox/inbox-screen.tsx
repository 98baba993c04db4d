import { Inbox } from 'lucide-react';
import { useEffect, useMemo, type ReactNode } from 'react';
import { counted } from '../../core/text.js';
import type { Doubt, InboxRequest } from '../../http/shapes.js';
import { LIVE_MS, useApi, usePages, useSession } from '../api/queries.js';
import { changeQuery, linkTo, usePlace } from '../location.js';
import { Button } from '../ui/controls.js';
import { ScreenHead, useFirst } from '../ui/screen.js';
import { Empty, Loaded, Loading, Notice, problemText } from '../ui/states.js';
import { DoubtCard } from './doubt-card.js';
import { RequestCard } from './request-card.js';
import { useSteadyList } from './steady-list.js';

export const INBOX_QUERY = { limit: 200 };
/** To find doubts, the server reads histories. */
const DOUBTS_EVERY_MS = 20_000;
const CHECKED_UNASKED = 200;
const NO_DOUBTS: readonly Doubt[] = [];

type Item = InboxRequest | Doubt;

function isDoubt(item: Item): item is Doubt {
  return !('kind' in item);
}

function keyOf(item: Item): string {
  return JSON.stringify([item.runId, isDoubt(item) ? [item.entry.id, item.entry.triedAt] : item.id]);
}

interface CardsProps {
  requests: readonly InboxRequest[];
  doubts?: readonly Doubt[];
  /** The server has more than these, so one that is no longer listed may only have been pushed out. */
  hasMore?: { requests: boolean; doubts: boolean };
}

function Cards({ requests, doubts = NO_DOUBTS, hasMore }: CardsProps): ReactNode {
  // A saga that asks about an entry has a question of its own.
  const items = useMemo(
    () => [...requests, ...doubts.filter(({ entry }) => !requests.some((one) => one.entry === entry.id))],
    [requests, doubts],
  );
  const [shown, more] = useFirst(useSteadyList<Item>(items, keyOf), 25);
  if (shown.length === 0) {
    return (
      <div className="card">
        <Empty icon={Inbox} title="Nothing is waiting">
          <p>When an agent needs an approval or an answer, it appears here.</p>
        </Empty>
      </div>
    );
  }
  return (
    <div className="stack">
      {shown.map(({ key, item, isGone }) =>
        isDoubt(item) ? (
          <DoubtCard key={key} doubt={item} isGone={isGone && !hasMore?.doubts} />
        ) : (
          <RequestCard key={key} request={item} isGone={isGone && !hasMore?.requests} />
        ),
      )}
      {more}
    </div>
  );
}

export function RunRequests({ id, doubts }: { id: string; doubts?: readonly Doubt[] }): ReactNode {
  const { isLive } = useSession();
  const open = useApi('GET /api/runs/:id/requests', { of: id }, { everyMs: isLive ? LIVE_MS : undefined });
  return (
    <Loaded from={open} what="The requests">
      {({ requests }) => <Cards requests={requests} doubts={doubts} />}
    </Loaded>
  );
}

function DoubtsUnread({ error }: { error: Error }): ReactNode {
  return <Notice tone="warn">Unknown outcomes could not be looked for. {problemText(error)}</Notice>;
}

/** Only an operator can settle a doubt. Until the ledger is read, the page must not say that nothing is waiting. */
function RunRequestsAndDoubts({ id }: { id: string }): ReactNode {
  const reading = { everyMs: DOUBTS_EVERY_MS };
  const run = useApi('GET /api/runs/:id', { of: id, query: { latest: true } }, reading);
  const ledger = useApi('GET /api/runs/:id/ledger', { of: id }, reading);
  const doubts = useMemo(() => {
    if (!run.data || !ledger.data) return undefined;
    const { id: runId, agent, startedAt, status, labels } = run.data;
    const doubtful = ledger.data.entries.filter(({ inDoubt }) => inDoubt);
    return doubtful.map((entry) => ({ runId, agent, startedAt, status, labels, entry }));
  }, [run.data, ledger.data]);
  const unread = run.data ? ledger : run;
  const problem = doubts ? null : (unread.error ?? unread.failureReason);
  if (!doubts && !problem) return <Loading />;
  return (
    <>
      <RunRequests id={id} doubts={doubts} />
      {problem && <DoubtsUnread error={problem} />}
    </>
  );
}

/** The link to send to whoever has to answer. */
export function RunInboxScreen({ id }: { id: string }): ReactNode {
  const { user } = useSession();
  return (
    <div className="screen slim">
      <ScreenHead title={id} parent={{ name: 'Inbox', link: linkTo(['inbox']) }} />
      {user.mayOperate ? <RunRequestsAndDoubts id={id} /> : <RunRequests id={id} />}
    </div>
  );
}

export function InboxScreen(): ReactNode {
  const { user, isLive } = useSession();
  const { assignee } = usePlace().query;
  const open = useApi('GET /api/requests', { query: { ...INBOX_QUERY, assignee } }, { everyMs: LIVE_MS });
  // Only an operator can settle one.
  const seeksDoubts = !assignee && (user.mayOperate || !isLive);
  const pages = usePages('GET /api/doubts', {}, { everyMs: DOUBTS_EVERY_MS, enabled: seeksDoubts });
  const doubts = useMemo(
    () => (seeksDoubts ? pages.data?.pages.flatMap((page) => page.doubts) : undefined),
    [seeksDoubts, pages.data],
  );
  const checked = pages.data?.pages.reduce((sum, page) => sum + page.runs, 0) ?? 0;
  const { fetchNextPage } = pages;
  const looksFurther =
    seeksDoubts && pages.hasNextPage && !pages.isFetching && !pages.isError && checked < CHECKED_UNASKED;
  useEffect(() => {
    if (looksFurther) void fetchNextPage();
  }, [looksFurther, checked, fetchNextPage]);

  const { requests = [], total = 0 } = open.data ?? {};
  const assignees = [...new Set([assignee, ...user.roles, ...requests.map((one) => one.assignee)])].filter(
    (one) => one !== undefined,
  );
  const counts = [
    total > 0 && `${counted(total, 'request')} waiting`,
    doubts?.length && `${counted(doubts.length, 'outcome')} to check`,
  ];
  return (
    <div className="screen slim">
      <ScreenHead
        title="Inbox"
        lead={counts.filter(Boolean).join(', ') || 'Approvals, questions, and outcomes to check'}
      >
        <select
          className="pushed"
          aria-label="Assigned to"
          value={assignee ?? ''}
          onChange={({ target }) => changeQuery({ assignee: target.value })}
        >
          <option value="">For anyone</option>
          {assignees.map((one) => (
            <option key={one} value={one}>
              For {one}
            </option>
          ))}
        </select>
      </ScreenHead>
      <Loaded from={open} what="The inbox">
        {(data) => (
          <Cards
            key={assignee}
            requests={data.requests}
            doubts={doubts}
            hasMore={{ requests: total > requests.length, doubts: pages.hasNextPage }}
          />
        )}
      </Loaded>
      {total > requests.length && (
        <p className="faint">These are the {requests.length} most urgent. The others follow as these are answered.</p>
      )}
      {pages.isLoading && open.data && <p className="faint">Looking for unknown outcomes…</p>}
      {pages.error && <DoubtsUnread error={pages.error} />}
      {pages.hasNextPage && seeksDoubts && (
        <div className="row">
          <span className="faint">The latest {counted(checked, 'task')} were checked for unknown outcomes.</span>
          <Button busy={pages.isFetchingNextPage} onClick={() => void pages.fetchNextPage()}>
            Look further back
          </Button>
        </div>
      )}
    </div>
  );
}
