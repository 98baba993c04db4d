// What differs in a case, as both the report and the case show it.
import type { ReactNode } from 'react';
import type { CaseStatus, WriteChange } from '../../operations/backtest/report.js';
import { Badge } from '../ui/badges.js';
import { Comparison } from '../ui/comparison.js';
import type { Tone } from '../ui/states.js';

export const SIDES = ['Before', 'After'] as const;

/** In the order in which cases are listed. */
export const CASE_STATUSES: Record<CaseStatus, [name: string, tone: Tone]> = {
  changed: ['Changed', 'warn'],
  failed: ['Failed', 'bad'],
  offRecord: ['Off the record', 'neutral'],
  same: ['Same', 'good'],
};

export function CaseBadge({ status }: { status: CaseStatus }): ReactNode {
  const [name, tone] = CASE_STATUSES[status];
  return <Badge tone={tone}>{name}</Badge>;
}

export function WriteChangeView({ change, children }: { change: WriteChange; children?: ReactNode }): ReactNode {
  const { tool, node, before, after, needsApproval, overtakes } = change;
  return (
    <li className="card write-change">
      <div className="row">
        <b className="text">{tool}</b>
        {!before ? (
          <Badge tone="warn">New</Badge>
        ) : !after ? (
          <Badge tone="bad">No longer made</Badge>
        ) : (
          <Badge tone="warn">{overtakes === undefined ? 'Other arguments' : `Now before ${overtakes}`}</Badge>
        )}
        {needsApproval && <Badge tone="neutral">Would need approval</Badge>}
        <span className="faint text">{node}</span>
        {children}
      </div>
      <Comparison before={before?.args} after={after?.args} titles={SIDES} />
    </li>
  );
}
