// What is around every screen: the bar at the top, and the line that says when the server is out of reach.
import { notifyManager } from '@tanstack/react-query';
import { Contrast } from 'lucide-react';
import { useEffect, useSyncExternalStore, type ReactNode } from 'react';
import { cache, useApi, useSession } from './api/queries.js';
import { mayPass } from './api/requests.js';
import { INBOX_QUERY } from './inbox/inbox-screen.js';
import { linkTo } from './location.js';
import { Badge } from './ui/badges.js';
import { IconButton } from './ui/controls.js';
import { problemText } from './ui/states.js';

const THEME_KEY = 'polder.theme';
const COUNT_EVERY_MS = 10_000;

function onCacheChange(notify: () => void): () => void {
  return cache.getQueryCache().subscribe(notifyManager.batchCalls(notify));
}

/** Why something that is on the screen cannot be read again. */
function staleness(): string | undefined {
  const failing = cache
    .getQueryCache()
    .findAll({ type: 'active' })
    .find(({ state }) => state.data !== undefined && state.fetchFailureReason !== null);
  const error = failing?.state.fetchFailureReason;
  if (!error) return undefined;
  return `${problemText(error)} What you see may be out of date.${mayPass(error) ? ' Trying again…' : ''}`;
}

function ThemeButton(): ReactNode {
  const { dataset } = document.documentElement;
  useEffect(() => {
    try {
      dataset.theme = localStorage.getItem(THEME_KEY) ?? '';
    } catch {
      // The browser keeps nothing for this site.
    }
  }, [dataset]);
  function toggle(): void {
    const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
    const next = (dataset.theme || system) === 'dark' ? 'light' : 'dark';
    dataset.theme = next === system ? '' : next;
    localStorage.setItem(THEME_KEY, dataset.theme);
  }
  return <IconButton icon={Contrast} label="Switch between light and dark" onClick={toggle} />;
}

export function Navigation({ section }: { section: string }): ReactNode {
  const { page, user, source, isLive } = useSession();
  const isStudio = page !== 'inbox';
  const inbox = useApi(
    'GET /api/requests',
    { query: INBOX_QUERY },
    { enabled: isLive && isStudio, everyMs: COUNT_EVERY_MS },
  );
  const waiting = inbox.data?.total ?? 0;
  const link = (id: string, name: ReactNode): ReactNode => (
    <a href={linkTo([id])} aria-current={id === section ? 'page' : undefined}>
      {name}
    </a>
  );
  return (
    <>
      {isStudio && (
        <nav aria-label="Sections">
          {link('runs', 'Runs')}
          {link('inbox', <>Inbox {waiting > 0 && <Badge tone="warn">{waiting}</Badge>}</>)}
          {link('agents', 'Agents')}
          {link('backtests', 'Back-tests')}
        </nav>
      )}
      <div className={`dotted pushed ${isStudio ? 'wide-only' : ''}`}>
        {isStudio && <span>{source.kind === 'file' ? source.name : `${source.namespace} / ${source.taskQueue}`}</span>}
        {isLive && <span className="clipped">{user.name}</span>}
      </div>
    </>
  );
}

export function Shell({ bar, children }: { bar?: ReactNode; children: ReactNode }): ReactNode {
  const problem = useSyncExternalStore(onCacheChange, staleness);
  return (
    <div className="shell">
      <header className="top-bar">
        <div className="brand">
          <svg width={20} height={20} aria-hidden>
            <rect width={20} height={20} rx={5} />
            <path d="M5 6.5h10M5 10h10M5 13.5h5" />
          </svg>
          <span className="wide-only">Polder</span>
        </div>
        <div className="top-bar-middle">{bar}</div>
        <ThemeButton />
      </header>
      {problem && (
        <p className="offline" role="status">
          {problem}
        </p>
      )}
      <main>{children}</main>
    </div>
  );
}
