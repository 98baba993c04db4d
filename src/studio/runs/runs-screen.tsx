import { ListFilter, Play } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { elapsed } from '../../operations/inspect/wording.js';
import type { RunSummary } from '../../record/list-runs.js';
import { LIVE_MS, usePages, useSession } from '../api/queries.js';
import { linkTo, usePlace } from '../location.js';
import { Labels, RunBadge } from '../ui/badges.js';
import { Button } from '../ui/controls.js';
import { ScreenHead } from '../ui/screen.js';
import { Empty, Loaded } from '../ui/states.js';
import { Ago, useNow } from '../ui/time.js';
import { compactNumber, costText, tokensOf, withMarksShown } from '../ui/wording.js';
import { Filters, selectionOf } from './filters.js';
import { SpendChart } from './spend-chart.js';

const PAGE_SIZE = 50;

const RunRow = memo(function RunRow({ run, now }: { run: RunSummary; now: number }): ReactNode {
  const { id, agent, labels, startedAt, endedAt, usage } = run;
  return (
    <tr>
      <td className="clipped">
        <a className="row-link" href={linkTo(['runs', id])} title={id}>
          {withMarksShown(id)}
        </a>
      </td>
      <td>
        <RunBadge run={run} />
      </td>
      <td className="clipped">{agent}</td>
      <td className="clipped wide-only">
        <Labels of={labels} />
      </td>
      <td className="faint clipped">
        <Ago at={startedAt} now={now} />
      </td>
      <td className="number faint wide-only">{endedAt && elapsed(endedAt - startedAt)}</td>
      <td className="number faint wide-only">{usage && compactNumber(tokensOf(usage))}</td>
      <td className="number wide-only">{usage?.cost !== undefined && costText(usage.cost)}</td>
    </tr>
  );
});

function RunTable({ runs, now }: { runs: readonly RunSummary[]; now: number }): ReactNode {
  // A run that ends between two pages is in both.
  const distinct = new Map(runs.map((run) => [run.segment ?? run.id, run]));
  return (
    <table className="runs linked">
      <thead>
        <tr>
          <th>Run</th>
          <th>Status</th>
          <th>Agent</th>
          <th>Labels</th>
          <th>Started</th>
          <th className="number">Took</th>
          <th className="number">Tokens</th>
          <th className="number">Cost</th>
        </tr>
      </thead>
      <tbody>
        {[...distinct].map(([key, run]) => (
          <RunRow key={key} run={run} now={now} />
        ))}
      </tbody>
    </table>
  );
}

function NoRuns({ isFiltered }: { isFiltered: boolean }): ReactNode {
  if (isFiltered) {
    return (
      <Empty icon={ListFilter} title="No run fits these filters">
        <a href={linkTo(['runs'])}>Show all runs</a>
      </Empty>
    );
  }
  return (
    <Empty icon={Play} title="No runs yet">
      <p>
        They appear here as they start. <a href={linkTo(['agents'])}>Choose an agent</a> to start one.
      </p>
    </Empty>
  );
}

export function RunsScreen(): ReactNode {
  const { query } = usePlace();
  const now = useNow(30_000);
  const selection = selectionOf(query, now);
  const pages = usePages('GET /api/runs', { ...selection.runs, limit: PAGE_SIZE }, { everyMs: LIVE_MS });
  const runs = pages.data?.pages.flatMap((page) => page.runs) ?? [];
  const { isLive } = useSession();
  return (
    <div className="screen">
      <ScreenHead title="Runs">
        {isLive && (
          <a className="button pushed" href={linkTo(['agents'])}>
            <Play /> Start a run
          </a>
        )}
      </ScreenHead>
      <Filters query={query} isFiltered={selection.isFiltered} />
      {isLive && <SpendChart selection={selection} />}
      <div className="card table-frame">
        <Loaded from={pages} what="The runs">
          {() => (runs.length > 0 ? <RunTable runs={runs} now={now} /> : <NoRuns isFiltered={selection.isFiltered} />)}
        </Loaded>
      </div>
      {pages.hasNextPage && (
        <div className="row">
          <Button busy={pages.isFetchingNextPage} onClick={() => void pages.fetchNextPage()}>
            Show more
          </Button>
          <span className="faint">{runs.length} shown</span>
        </div>
      )}
    </div>
  );
}
