// Which screen an address shows.
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { AgentScreen } from './agents/agent-screen.js';
import { AgentsScreen } from './agents/agents-screen.js';
import { inlined } from './api/inlined.js';
import { SessionContext, useApi, useSession } from './api/queries.js';
import { BacktestsScreen, SavedReportScreen } from './backtests/backtests-screen.js';
import { ReportScreen } from './backtests/report-screen.js';
import { InboxScreen, RunInboxScreen } from './inbox/inbox-screen.js';
import { usePlace } from './location.js';
import { RunScreen } from './run/run-screen.js';
import { RunsScreen } from './runs/runs-screen.js';
import { Navigation, Shell } from './shell.js';
import { Contained, Empty, Loaded } from './ui/states.js';

function screenAt(section: string, name: string | undefined): ReactNode {
  switch (section) {
    case 'runs':
      return name === undefined ? <RunsScreen /> : <RunScreen id={name} />;
    case 'inbox':
      return name === undefined ? <InboxScreen /> : <RunInboxScreen id={name} />;
    case 'agents':
      return name === undefined ? <AgentsScreen /> : <AgentScreen name={name} />;
    case 'backtests':
      return name === undefined ? <BacktestsScreen /> : <SavedReportScreen name={name} />;
    default:
      return (
        <Empty icon={SearchX} title="There is no such page">
          <a href="#/">Go to the start</a>
        </Empty>
      );
  }
}

function SignedIn(): ReactNode {
  const { page } = useSession();
  const [first = 'runs', name] = usePlace().path;
  const section = page === 'inbox' ? 'inbox' : first;
  return (
    <Shell bar={<Navigation section={section} />}>
      <Contained key={`${section}/${name}`} what="This page">
        {screenAt(section, name)}
      </Contained>
    </Shell>
  );
}

function Served(): ReactNode {
  const session = useApi('GET /api/session', {});
  if (!session.data) {
    return (
      <Shell>
        <Loaded from={session} what="This page">
          {() => null}
        </Loaded>
      </Shell>
    );
  }
  return (
    <SessionContext value={session.data}>
      <SignedIn />
    </SessionContext>
  );
}

export function Studio(): ReactNode {
  if (!inlined) return <Served />;
  return (
    <Shell>
      <Contained what="This page">
        {'run' in inlined ? (
          <SessionContext value={inlined.run.session}>
            <RunScreen id={inlined.run.run.id} />
          </SessionContext>
        ) : (
          <ReportScreen title="Back-test" report={inlined.backtest} />
        )}
      </Contained>
    </Shell>
  );
}
