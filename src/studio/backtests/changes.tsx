// What differs in a case, as both the report and the case show it.
import type { ReactNode } from 'react';
import { toJsonText } from '../../core/text.js';
import type { BacktestRequest, CaseStatus, WriteChange } from '../../operations/backtest/report.js';
import { Badge } from '../ui/badges.js';
import { Comparison, valuesDiffer } from '../ui/comparison.js';
import type { Tone } from '../ui/states.js';
import { Text } from '../ui/values.js';
import { withMarksShown } from '../ui/wording.js';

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

function changeOf({ before, after, needsApproval, overtakes }: WriteChange): [name: string, tone: Tone] | undefined {
  if (!before) return ['New', 'warn'];
  if (!after) return ['No longer made', 'bad'];
  if (overtakes !== undefined) return [`Now before ${overtakes}`, 'warn'];
  const onlyNeedsApproval = needsApproval && !valuesDiffer(before.args, after.args);
  return onlyNeedsApproval ? undefined : ['Other arguments', 'warn'];
}

export function WriteChangeView({ change, children }: { change: WriteChange; children?: ReactNode }): ReactNode {
  const { tool, node, before, after, needsApproval } = change;
  const [name, tone] = changeOf(change) ?? [];
  return (
    <li className="card write-change">
      <div className="row">
        <b className="text">{tool}</b>
        {name && tone && <Badge tone={tone}>{name}</Badge>}
        {needsApproval && <Badge tone="warn">Would need approval</Badge>}
        <span className="faint text">{node}</span>
        {children}
      </div>
      <Comparison before={before?.args} after={after?.args} titles={SIDES} />
    </li>
  );
}

export function RequestChangeView({ change, children }: { change: BacktestRequest; children?: ReactNode }): ReactNode {
  const { tool, question, args, node, action, dropped } = change;
  return (
    <li className="card padded stack tight request-change">
      <div className="row">
        <b className="text">{withMarksShown(tool === undefined ? (question ?? '') : `Approval of ${tool}`)}</b>
        {dropped ? <Badge tone="bad">No longer asked</Badge> : <Badge tone="warn">New</Badge>}
        {!dropped && <Badge tone="neutral">{action ? 'Answered as before' : 'Nobody has answered'}</Badge>}
        <span className="faint text">{node}</span>
        {children}
      </div>
      {args !== undefined && <Text className="code faint">{toJsonText(args)}</Text>}
    </li>
  );
}
