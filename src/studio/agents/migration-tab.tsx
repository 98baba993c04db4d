// What `polder migrate` would do to an agent's open runs. Nothing is changed from here.
import { useInfiniteQuery } from '@tanstack/react-query';
import { CircleCheck, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PlannedStep, RunMigration } from '../../operations/migrate/report.js';
import { request } from '../api/requests.js';
import { linkTo, usePlace } from '../location.js';
import { Badge } from '../ui/badges.js';
import { Button, Field, QueryInput } from '../ui/controls.js';
import { Empty, Loaded, Notice, Refusal, type Tone } from '../ui/states.js';
import { Facts, Text } from '../ui/values.js';

const STATUSES: Record<RunMigration['status'], [name: string, tone: Tone]> = {
  refused: ['Refused', 'bad'],
  migratable: ['Can be migrated', 'accent'],
  migrated: ['Migrated', 'good'],
  unchanged: ['Fits as it is', 'good'],
};

function stepsText(steps: readonly PlannedStep[]): string {
  return steps.map(({ kind, name, node }) => `${kind}${name ? ` ${name}` : ''} at ${node}`).join('; ');
}

function RunPlan({ run: { id, status, reason, plan } }: { run: RunMigration }): ReactNode {
  const [name, tone] = STATUSES[status];
  return (
    <li className="card padded stack tight">
      <div className="row">
        <a href={linkTo(['runs', id])}>
          <b className="text">{id}</b>
        </a>
        <Badge tone={tone}>{name}</Badge>
      </div>
      <Text>{reason}</Text>
      {plan && (
        <Facts
          of={[
            [
              'Keeps',
              Object.entries(plan.kept)
                .map(([kind, count]) => `${count} ${kind}`)
                .join(', '),
            ],
            ['Adds', stepsText(plan.added)],
            ['Drops', stepsText(plan.dropped)],
            ['Reshapes', plan.reshaped.join('; ')],
            ['Then', plan.standsAt.length > 0 ? `waits for ${stepsText(plan.standsAt)}` : 'ends'],
            ['Moves to', plan.movesTo && `${plan.movesTo.deploymentName} ${plan.movesTo.buildId}`],
            ['Limit', plan.partial && 'Past a new call, only structure and data flow were checked.'],
          ]}
        />
      )}
    </li>
  );
}

function NamesField({ name, label, hint }: { name: string; label: string; hint: string }): ReactNode {
  return (
    <Field label={label} hint={hint} optional>
      {(field) => <QueryInput {...field} name={name} />}
    </Field>
  );
}

function namesIn(text = ''): string[] {
  return text.split(',').flatMap((name) => name.trim() || []);
}

export function MigrationTab({ agent }: { agent: string }): ReactNode {
  const { query } = usePlace();
  const options = { allow: namesIn(query.allow), accept: namesIn(query.accept) };
  const pages = useInfiniteQuery({
    queryKey: ['fixed', 'migration', agent, options],
    queryFn: ({ pageParam: after }) =>
      request('POST /api/agents/:name/migration-plan', { of: agent, body: { ...options, after } }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    retry: false,
    gcTime: 0,
    staleTime: Infinity,
  });
  const order = Object.keys(STATUSES);
  const runs = (pages.data?.pages.flatMap((page) => page.runs) ?? []).sort(
    (one, other) => order.indexOf(one.status) - order.indexOf(other.status),
  );
  const warnings = new Set(pages.data?.pages.flatMap((page) => page.warnings.map(({ message }) => message)));
  return (
    <div className="stack reading-width">
      <div className="row">
        <p className="faint">
          A dry run on the code as it is now. <code>polder migrate</code> carries it out.
        </p>
        <span className="pushed" />
        <Button
          icon={RotateCw}
          busy={pages.isRefetching}
          disabled={pages.isPending}
          onClick={() => void pages.refetch()}
        >
          Check again
        </Button>
      </div>
      <details open={Boolean(query.allow ?? query.accept)}>
        <summary>Options</summary>
        <div className="stack">
          <NamesField
            name="allow"
            label="Allow"
            hint="Tools that may make a new write before a run’s position, with commas between them."
          />
          <NamesField
            name="accept"
            label="Accept"
            hint="Tools whose recorded writes stand with other arguments, and nodes whose loss is meant."
          />
        </div>
      </details>
      {[...warnings].map((message) => (
        <Notice key={message} tone="warn">
          <Text>{message}</Text>
        </Notice>
      ))}
      <Loaded from={pages} what="The plan" waiting="Trying each open run on this code…">
        {() =>
          runs.length === 0 ? (
            <div className="card">
              <Empty icon={CircleCheck} title="No open runs">
                <p>There is nothing to migrate.</p>
              </Empty>
            </div>
          ) : (
            <ul className="stack tight">
              {runs.map((run) => (
                <RunPlan key={run.id} run={run} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {pages.data && <Refusal error={pages.error} />}
      {pages.hasNextPage && (
        <div className="row">
          <Button busy={pages.isFetchingNextPage} onClick={() => void pages.fetchNextPage()}>
            Check more runs
          </Button>
          <span className="faint">{runs.length} checked</span>
        </div>
      )}
    </div>
  );
}
