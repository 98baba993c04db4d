import type { ReactNode } from 'react';
import { counted } from '../../core/text.js';
import type { Spend } from '../../http/shapes.js';
import { useApi } from '../api/queries.js';
import { linkWith } from '../location.js';
import { problemText } from '../ui/states.js';
import { compactNumber, costText, momentText, tokensOf } from '../ui/wording.js';
import { DAY, type Selection } from './filters.js';

/** A sum reads every run of its period. */
const EVERY_MS = 30_000;

function Figure({ name, children }: { name: string; children: string }): ReactNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Bars({ spend: { buckets, bucketMs, total } }: { spend: Spend }): ReactNode {
  // Without prices, tokens are the nearest thing to spend.
  const hasCost = Boolean(total.cost);
  const amounts = buckets.map((bucket) => (hasCost ? (bucket.cost ?? 0) : tokensOf(bucket)));
  const highest = Math.max(0, ...amounts);
  const amountText = (amount: number): string =>
    hasCost ? `cost ${costText(amount)}` : `${compactNumber(amount)} tokens`;
  const axis = new Intl.DateTimeFormat(
    undefined,
    bucketMs * buckets.length > DAY ? { month: 'short', day: 'numeric' } : { timeStyle: 'short' },
  );
  return (
    <div className="chart">
      <div className="bars">
        {buckets.map(({ start, runs }, index) => {
          const amount = amounts[index] ?? 0;
          const text = `From ${momentText(start)}: ${counted(runs, 'run')}, ${amountText(amount)}`;
          if (runs === 0) return <span key={start} />;
          return (
            <a key={start} href={linkWith({ span: `${start}-${start + bucketMs}` })} title={text} aria-label={text}>
              <span style={{ height: `${highest && (100 * amount) / highest}%` }} />
            </a>
          );
        })}
      </div>
      <div className="axis">
        <span>{buckets[0] && axis.format(buckets[0].start)}</span>
        <span>{highest > 0 && `Highest bar: ${amountText(highest)}`}</span>
        <span>{axis.format(buckets.at(-1)?.start)}</span>
      </div>
    </div>
  );
}

export function SpendChart({ selection }: { selection: Selection }): ReactNode {
  const { data: spend, error } = useApi('GET /api/usage', { query: selection.spend }, { everyMs: EVERY_MS });
  const total = spend?.total;
  return (
    <section className="card spend" aria-label="Spend">
      <div className="stack tight">
        <h3>
          {selection.period}
          {(selection.runs.status ?? selection.runs.waiting) && ', any status'}
          {spend?.partial && ', latest runs only'}
        </h3>
        <dl className="figures">
          <Figure name="Runs">{total ? total.runs.toLocaleString('en') : '–'}</Figure>
          <Figure name="Model calls">{total ? compactNumber(total.modelCalls) : '–'}</Figure>
          <Figure name="Tokens">{total ? compactNumber(tokensOf(total)) : '–'}</Figure>
          <Figure name="Cost">{total?.cost === undefined ? '–' : costText(total.cost)}</Figure>
        </dl>
      </div>
      {spend ? <Bars spend={spend} /> : <p className="faint">{error && problemText(error)}</p>}
    </section>
  );
}
