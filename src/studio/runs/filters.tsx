// The filters of the list of runs. They live in the address.
import { X } from 'lucide-react';
import type { ChangeEvent, ReactNode } from 'react';
import type { RunFilter } from '../../http/shapes.js';
import type { RunStanding } from '../../record/list-runs.js';
import { useApi } from '../api/queries.js';
import { changeQuery, linkTo, type Query } from '../location.js';
import { STANDINGS } from '../ui/badges.js';
import { Button, QueryInput } from '../ui/controls.js';
import { momentText } from '../ui/wording.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
export const DAY: number = 24 * HOUR;

interface Period {
  name: string;
  bucketMs: number;
  buckets: number;
}

const MONTH: Period = { name: 'Last 30 days', bucketMs: DAY, buckets: 30 };
const PERIODS = new Map<string | undefined, Period>([
  ['1h', { name: 'Last hour', bucketMs: 2 * MINUTE, buckets: 30 }],
  ['24h', { name: 'Last 24 hours', bucketMs: HOUR, buckets: 24 }],
  ['7d', { name: 'Last 7 days', bucketMs: 6 * HOUR, buckets: 28 }],
  ['30d', MONTH],
]);
const BUCKETS_OF_A_SPAN = 24;

export interface Selection {
  runs: RunFilter & { status?: RunStanding; waiting?: boolean };
  spend: RunFilter & { bucketMs: number };
  /** The time that `spend` covers. */
  period: string;
  isFiltered: boolean;
}

/** `span` is two times with a dash between them, as a bar of the chart sets it. */
function spanIn({ span = '' }: Query): { since: number; until: number } | undefined {
  const [, since, until] = /^(\d{1,14})-(\d{1,14})$/.exec(span) ?? [];
  return since && until ? { since: Number(since), until: Number(until) } : undefined;
}

function spanText({ since, until }: { since: number; until: number }): string {
  return `${momentText(since)} to ${momentText(until)}`;
}

/** Buckets begin on the hours and days of the reader's clock. */
function startOf({ bucketMs, buckets }: Period, now: number): number {
  const offset = new Date(now).getTimezoneOffset() * MINUTE;
  return (Math.floor((now - offset) / bucketMs) - buckets + 1) * bucketMs + offset;
}

export function selectionOf(query: Query, now: number): Selection {
  const { agent, status, labels, time } = query;
  const shared = {
    agent,
    label: labels
      ?.split(',')
      .map((label) => label.trim())
      .filter(Boolean),
  };
  const standing = status === 'waiting' ? { waiting: true } : { status: status as RunStanding | undefined };
  const span = spanIn(query);
  const isFiltered = Boolean(agent ?? status ?? labels ?? time ?? span);
  if (span) {
    const bucketMs = Math.max(MINUTE, Math.ceil((span.until - span.since) / BUCKETS_OF_A_SPAN));
    return {
      runs: { ...shared, ...standing, ...span },
      spend: { ...shared, ...span, bucketMs },
      period: spanText(span),
      isFiltered,
    };
  }
  const period = PERIODS.get(time) ?? MONTH;
  const since = startOf(period, now);
  return {
    runs: { ...shared, ...standing, since: PERIODS.has(time) ? since : undefined },
    spend: { ...shared, since, bucketMs: period.bucketMs },
    period: period.name,
    isFiltered,
  };
}

interface PickProps {
  label: string;
  value: string | undefined;
  options: (readonly [value: string | undefined, name: string])[];
  onChange: (value: string) => void;
}

function Pick({ label, value = '', options, onChange }: PickProps): ReactNode {
  const change = ({ target }: ChangeEvent<HTMLSelectElement>): void => onChange(target.value);
  return (
    <select aria-label={label} value={value} onChange={change}>
      {options.map(([option = '', name]) => (
        <option key={option} value={option}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function Filters({ query, isFiltered }: { query: Query; isFiltered: boolean }): ReactNode {
  const known = useApi('GET /api/agents', {}).data?.agents.map(({ name }) => name) ?? [];
  const agents = [...new Set([...known, ...(query.agent ? [query.agent] : [])])];
  const span = spanIn(query);
  return (
    <div className="row filters" role="search">
      <Pick
        label="Agent"
        value={query.agent}
        options={[['', 'All agents'], ...agents.map((name) => [name, name] as const)]}
        onChange={(agent) => changeQuery({ agent })}
      />
      <Pick
        label="Status"
        value={query.status}
        options={[
          ['', 'Any status'],
          ['waiting', 'Waiting'],
          ...Object.entries(STANDINGS).map(([status, [name]]) => [status, name] as const),
        ]}
        onChange={(status) => changeQuery({ status })}
      />
      <Pick
        label="Started"
        value={span ? 'span' : query.time}
        options={[
          ['', 'Any time'],
          ...[...PERIODS].map(([time, { name }]) => [time, name] as const),
          ...(span ? [['span', spanText(span)] as const] : []),
        ]}
        onChange={(time) => changeQuery({ time, span: undefined })}
      />
      <QueryInput name="labels" aria-label="Labels" placeholder="label=value" />
      {isFiltered && (
        <Button look="quiet" icon={X} onClick={() => location.assign(linkTo(['runs']))}>
          Clear
        </Button>
      )}
    </div>
  );
}
