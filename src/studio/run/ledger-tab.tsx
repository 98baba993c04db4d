// What a run did to the world.
import { ReceiptText } from 'lucide-react';
import type { ReactNode } from 'react';
import type { LedgerEntry } from '../../core/tool.js';
import type { Ledger, RunView } from '../../http/shapes.js';
import { useApi } from '../api/queries.js';
import { DoubtCard } from '../inbox/doubt-card.js';
import { Badge } from '../ui/badges.js';
import { useFirst } from '../ui/screen.js';
import { Empty, Loaded, Notice, type Tone } from '../ui/states.js';
import { Text, Value } from '../ui/values.js';
import { momentText } from '../ui/wording.js';

const STATUSES: Record<LedgerEntry['status'], [name: string, tone: Tone]> = {
  pending: ['Under way', 'accent'],
  done: ['Done', 'good'],
  failed: ['Failed', 'bad'],
  unknown: ['Unknown', 'warn'],
  undone: ['Undone', 'neutral'],
};

function EntryRow({ entry }: { entry: Ledger['entries'][number] }): ReactNode {
  const { id, tool, node, status, args, result, madeAt, approvedBy, settledBy, outstanding } = entry;
  const [name, tone] = STATUSES[status];
  return (
    <tr>
      <td>
        <b>{tool}</b>
        <Text className="faint">{node}</Text>
        <p className="faint clipped" title="Its idempotency key">
          <code>{id}</code>
        </p>
      </td>
      <td>
        <Badge tone={tone}>{name}</Badge>
        <p className="faint">{momentText(madeAt)}</p>
        {approvedBy && <Text className="faint">{`Approved by ${approvedBy}`}</Text>}
        {settledBy && <Text className="faint">{`Settled by ${settledBy}`}</Text>}
        {outstanding && <p className="faint">Made before a resume, and not come to again</p>}
      </td>
      <td>
        <Value of={args} />
      </td>
      <td>{result !== undefined && <Value of={result} />}</td>
    </tr>
  );
}

function Entries({ run, ledger: { entries, gaps } }: { run: RunView; ledger: Ledger }): ReactNode {
  const [shown, more] = useFirst(entries, 50);
  return (
    <div className="stack">
      {gaps.length > 0 && (
        <Notice tone="warn">
          <Text>{`Entries may be missing, since the server no longer has: ${gaps.join(', ')}`}</Text>
        </Notice>
      )}
      {entries
        .filter(({ inDoubt }) => inDoubt)
        .map((entry) => (
          <div key={`${entry.id} ${entry.triedAt}`} className="reading-width">
            <DoubtCard
              doubt={{ runId: run.id, agent: run.agent, startedAt: run.startedAt, status: run.status, entry }}
            />
          </div>
        ))}
      <div className="card table-frame">
        {entries.length === 0 ? (
          <Empty icon={ReceiptText} title="No writes">
            <p>Each call of an idempotent or once tool is listed here, with what came of it.</p>
          </Empty>
        ) : (
          <table className="ledger">
            <thead>
              <tr>
                <th>Write</th>
                <th>Outcome</th>
                <th>Arguments</th>
                <th>Result</th>
              </tr>
            </thead>
            <tbody>
              {shown.map((entry) => (
                <EntryRow key={entry.id} entry={entry} />
              ))}
            </tbody>
          </table>
        )}
      </div>
      {more}
    </div>
  );
}

export function LedgerTab({ run }: { run: RunView }): ReactNode {
  const ledger = useApi('GET /api/runs/:id/ledger', { of: run.id });
  return (
    <Loaded from={ledger} what="The ledger">
      {(data) => <Entries run={run} ledger={data} />}
    </Loaded>
  );
}
