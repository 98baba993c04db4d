import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApi, useSession } from '../api/queries.js';
import { linkTo } from '../location.js';
import { Badge } from '../ui/badges.js';
import { ScreenHead } from '../ui/screen.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { Text } from '../ui/values.js';

export function NoAppNotice(): ReactNode {
  const { app } = useSession();
  return (
    !app.loaded && (
      <Notice tone="neutral">
        <b>Graphs, forms and migration plans need the app’s code.</b>
        <Text>{app.reason}</Text>
      </Notice>
    )
  );
}

export function AgentsScreen(): ReactNode {
  const listed = useApi('GET /api/agents', {});
  const { isLive } = useSession();
  return (
    <div className="screen">
      <ScreenHead title="Agents" />
      <NoAppNotice />
      <Loaded from={listed} what="The agents">
        {({ agents }) =>
          agents.length === 0 ? (
            <Empty icon={Bot} title="No agents">
              <p>An app exports its agents from agents.ts.</p>
            </Empty>
          ) : (
            <ul className="agent-cards">
              {agents.map(({ name, description, chat }) => (
                <li key={name} className="card padded">
                  <div className="row">
                    <h2>
                      <a className="row-link" href={linkTo(['agents', name])}>
                        {name}
                      </a>
                    </h2>
                    {chat && <Badge tone="neutral">Chat</Badge>}
                  </div>
                  {description && <Text className="faint">{description}</Text>}
                  <div className="row links">
                    {isLive && (
                      <a href={linkTo(['agents', name], { tab: chat ? 'chat' : 'start' })}>
                        {chat ? 'Open a chat' : 'Start a run'}
                      </a>
                    )}
                    <a href={linkTo(['runs'], { agent: name })}>Its runs</a>
                  </div>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </div>
  );
}
