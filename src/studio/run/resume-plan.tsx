// What a resume will do, shown before it is done.
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { counted } from '../../core/text.js';
import type { Resume } from '../../http/shapes.js';
import { repairText } from '../../operations/inspect/wording.js';
import type { PlannedCall, ResumePlan } from '../../operations/resume/plan.js';
import { request } from '../api/requests.js';
import { Badge } from '../ui/badges.js';
import { useFirst } from '../ui/screen.js';
import type { Tone } from '../ui/states.js';
import { Facts, Text } from '../ui/values.js';

/** A plan is never kept, since the run may have changed by the next time that it is wanted. */
export function useResumePlan(
  id: string,
  options: Resume | undefined,
): UseQueryResult<ResumePlan & { segment: string }> {
  return useQuery({
    queryKey: ['fixed', 'plan', id, options],
    queryFn: () => request('POST /api/runs/:id/resume', { of: id, body: { ...options, dryRun: true } }),
    enabled: options !== undefined,
    retry: false,
    gcTime: 0,
    staleTime: Infinity,
  });
}

export function isWriteAgain({ action, entry }: PlannedCall): boolean {
  return action === 'run' && entry !== undefined;
}

function actionOf(call: PlannedCall): [text: string, tone: Tone] {
  if (call.supplied) return ['Gets your result', 'good'];
  switch (call.action) {
    case 'reuse':
      return ['Not repeated', 'good'];
    case 'run':
      return isWriteAgain(call) ? ['Writes again', 'warn'] : ['Runs again', 'accent'];
    case 'keepError':
      return ['Keeps its error', 'neutral'];
    case 'unknown':
      return ['Stays unknown', 'warn'];
  }
}

export function Plan({ of: plan }: { of: ResumePlan }): ReactNode {
  const { from, after, kept, repairs = [], extension, movesTo } = plan;
  const [calls, more] = useFirst(
    plan.calls.toSorted((one, other) => Number(isWriteAgain(other)) - Number(isWriteAgain(one))),
    12,
  );
  const added = Object.entries(extension).map(([limit, amount]) => `${limit} +${amount}`);
  return (
    <div className="stack">
      <Facts
        of={[
          ['Had stopped', after && `${after.code}${after.node ? ` at ${after.node}` : ''}`],
          ['Goes back to', from],
          ['Stays as it is', kept > 0 && counted(kept, 'earlier call')],
          ['Limits', added.join(', ')],
          ['Moves to', movesTo && `${movesTo.deploymentName} ${movesTo.buildId}`],
          ...repairs.map((repair) => ['By hand', <Text>{repairText(repair)}</Text>] as const),
        ]}
      />
      {calls.length > 0 && (
        <div className="card table-frame">
          <table>
            <thead>
              <tr>
                <th>Call</th>
                <th>If the run comes to it</th>
              </tr>
            </thead>
            <tbody>
              {calls.map((call, index) => {
                const [text, tone] = actionOf(call);
                return (
                  <tr key={index}>
                    <td>
                      <b>{call.name ?? call.kind}</b> <span className="faint text">{call.node}</span>
                    </td>
                    <td>
                      <Badge tone={tone}>{text}</Badge>
                    </td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        </div>
      )}
      {more}
      {plan.calls.some(({ action }) => action === 'unknown') && (
        <p className="faint">A call that stays unknown is not made again. Say what happened in the Ledger tab first.</p>
      )}
    </div>
  );
}
