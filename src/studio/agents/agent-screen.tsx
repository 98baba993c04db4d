import type { ReactNode } from 'react';
import type { AgentView } from '../../http/shapes.js';
import { useApi, useSession } from '../api/queries.js';
import { linkTo, usePlace } from '../location.js';
import { ScreenHead, Tabs } from '../ui/screen.js';
import { Loaded } from '../ui/states.js';
import { AgentGraph } from './agent-graph.js';
import { NoAppNotice } from './agents-screen.js';
import { Chat } from './chat.js';
import { MigrationTab } from './migration-tab.js';
import { StartForm } from './start-form.js';

function Agent({ agent }: { agent: AgentView }): ReactNode {
  const { name, description, model, graph, chat } = agent;
  const { isLive, mayOperate } = useSession();
  const { run } = usePlace().query;
  const lead = (description ?? model) && (
    <p className="dotted">
      {description && <span>{description}</span>}
      {model && <span>{model}</span>}
    </p>
  );
  return (
    <div className="screen full">
      <ScreenHead title={name} parent={{ name: 'Agents', link: linkTo(['agents']) }} lead={lead}>
        <a className="button pushed" href={linkTo(['runs'], { agent: name })}>
          Its runs
        </a>
      </ScreenHead>
      <NoAppNotice />
      <Tabs
        of={[
          graph && { id: 'graph', name: 'Graph', content: <AgentGraph agent={agent} graph={graph} /> },
          isLive && { id: 'start', name: 'Start', content: <StartForm agent={agent} /> },
          isLive && chat && { id: 'chat', name: 'Chat', content: <Chat agent={agent} id={run} isOfAgent /> },
          mayOperate && graph && { id: 'migration', name: 'Migration', content: <MigrationTab agent={name} /> },
        ]}
      />
    </div>
  );
}

export function AgentScreen({ name }: { name: string }): ReactNode {
  // `polder dev` loads the app again when its files change.
  const agent = useApi('GET /api/agents/:name', { of: name }, { everyMs: 10_000 });
  return (
    <Loaded from={agent} what="The agent">
      {(data) => <Agent agent={data} />}
    </Loaded>
  );
}
