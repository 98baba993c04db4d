// One case of a back-test: its two runs side by side.
import { diffArrays } from 'diff';
import { useMemo, type ReactNode } from 'react';
import { isRecord } from '../../core/json.js';
import { toJsonText } from '../../core/text.js';
import type { BacktestCall, BacktestCase, BacktestRequest, BacktestRun } from '../../operations/backtest/report.js';
import { messageText, usageText } from '../../operations/inspect/wording.js';
import type { AssistantMessage } from '../../prompt/messages.js';
import { FailureBlock } from '../run/failure.js';
import { Badge } from '../ui/badges.js';
import { ScreenHead, useFirst } from '../ui/screen.js';
import { Notice } from '../ui/states.js';
import { Text, Value } from '../ui/values.js';
import { CASE_STATUSES, CaseBadge, RequestChangeView, SIDES, WriteChangeView } from './changes.js';

/** Past this many differences, two lists are set side by side as they are. */
const MAX_EDITS = 1_000;

const ENDINGS: Record<BacktestRun['ending'], string> = {
  completed: 'Completed',
  failed: 'Failed',
  cancelled: 'Cancelled',
  waiting: 'Waiting',
  offRecord: 'Left the record',
};

type Pair<T> = readonly [before: T | undefined, after: T | undefined];

/** Items with the same key share a row, and each of the others has a row to itself. */
function aligned<T>(before: readonly T[], after: readonly T[], keyOf: (item: T) => string): Pair<T>[] {
  const parts = diffArrays(before.map(keyOf), after.map(keyOf), { maxEditLength: MAX_EDITS });
  if (!parts)
    return Array.from({ length: Math.max(before.length, after.length) }, (_, index) => [before[index], after[index]]);
  let [one, other] = [0, 0];
  return parts.flatMap(({ value, added, removed }) =>
    value.map((): Pair<T> => [added ? undefined : before[one++], removed ? undefined : after[other++]]),
  );
}

interface SidesProps<T> {
  title: string;
  pairs: readonly Pair<T>[];
  /** What counts in telling whether the two sides differ. The default is all of it. */
  substance?: (item: T) => unknown;
  children: (item: T) => ReactNode;
}

function Sides<T>({ title, pairs, substance = (item) => item, children }: SidesProps<T>): ReactNode {
  const [shown, more] = useFirst(pairs, 40);
  if (pairs.length === 0) return null;
  const textOf = (item: T | undefined): string => (item === undefined ? '' : toJsonText(substance(item)));
  return (
    <section className="stack tight">
      <h2>{title}</h2>
      <div className="card table-frame">
        <table className="comparison sides">
          <thead>
            <tr>
              {SIDES.map((side) => (
                <th key={side}>{side}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((pair, row) => (
              <tr key={row} className={textOf(pair[0]) === textOf(pair[1]) ? undefined : 'differs'}>
                {pair.map((item, side) => (
                  <td key={side}>
                    {item === undefined ? (
                      <span className="faint">–</span>
                    ) : (
                      <div className="stack tight">{children(item)}</div>
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more}
    </section>
  );
}

/** A long reply is only the start of its text. */
function resultText(kind: BacktestCall['kind'], result: unknown): string {
  const isReply = kind === 'model' && isRecord(result) && Array.isArray(result.toolCalls);
  return isReply ? messageText({ ...result, role: 'assistant' } as AssistantMessage) : `← ${toJsonText(result)}`;
}

function callView({ kind, name, node, args, result, error, source }: BacktestCall): ReactNode {
  return (
    <>
      <div className="row">
        <Badge tone={kind === 'model' ? 'accent' : kind === 'read' ? 'neutral' : 'tool'}>{kind}</Badge>
        <b>{name}</b>
        <span className="faint">{node}</span>
        {source !== 'recorded' && (
          <span className="chip pushed">{source === 'none' ? 'no recorded answer' : source}</span>
        )}
      </div>
      {args !== undefined && <Text className="code faint">{toJsonText(args)}</Text>}
      {result !== undefined && <Text className="code">{resultText(kind, result)}</Text>}
      {error && <FailureBlock of={error} />}
    </>
  );
}

function requestView({ kind, tool, question, args, action }: BacktestRequest): ReactNode {
  return (
    <>
      <div className="row">
        <Badge tone="warn">{kind}</Badge>
        <Text>{tool ?? question ?? ''}</Text>
        <span className="chip pushed">{action ?? 'not answered'}</span>
      </div>
      {args !== undefined && <Text className="code faint">{toJsonText(args)}</Text>}
    </>
  );
}

function endingView({ ending, output, error, usage }: BacktestRun): ReactNode {
  return (
    <>
      <p>
        <b>{ENDINGS[ending]}</b> <span className="faint">{usageText(usage)}</span>
      </p>
      {output !== undefined && <Value of={output} />}
      {error && <FailureBlock of={error} />}
    </>
  );
}

export function CaseScreen({
  of: one,
  parent,
}: {
  of: BacktestCase;
  parent: { name: string; link: string };
}): ReactNode {
  const { id, agent, status, reason, notes, input, expected, changes, before, after, trials, scores, simulated } = one;
  const rows = useMemo(
    () => ({
      calls: aligned(
        before?.calls ?? [],
        after?.calls ?? [],
        ({ kind, node, name }) => `${node} ${kind === 'model' ? kind : name}`,
      ),
      requests: aligned(before?.requests ?? [], after?.requests ?? [], ({ node, tool }) => `${node} ${tool}`),
      replies: aligned(before?.replies ?? [], after?.replies ?? [], () => ''),
      path: aligned(before?.path ?? [], after?.path ?? [], (node) => node),
    }),
    [before, after],
  );
  const lead = (
    <p className="dotted">
      <span>{agent}</span>
      {trials.length > 1 && (
        <span>Trials: {trials.map((trial) => CASE_STATUSES[trial][0].toLowerCase()).join(', ')}</span>
      )}
      {Object.entries(scores).map(([name, score]) => (
        <span key={name}>
          {name} {score.before !== undefined && `${score.before.toFixed(2)} → `}
          {score.after.toFixed(2)}
        </span>
      ))}
    </p>
  );
  const remarks = [
    reason,
    ...notes,
    simulated && 'Some results are simulated, so what follows them is less certain.',
  ].filter(Boolean);
  return (
    <div className="screen">
      <ScreenHead title={id} parent={parent} lead={lead}>
        <CaseBadge status={status} />
      </ScreenHead>
      {remarks.length > 0 && (
        <Notice tone={status === 'failed' ? 'bad' : 'neutral'}>
          <Text>{remarks.join('\n')}</Text>
        </Notice>
      )}
      <div className="stack report">
        {changes.writes.length > 0 && (
          <section className="stack tight">
            <h2>Changed writes</h2>
            <ul className="stack tight">
              {changes.writes.map((change, index) => (
                <WriteChangeView key={index} change={change} />
              ))}
            </ul>
          </section>
        )}
        {changes.requests.length > 0 && (
          <section className="stack tight">
            <h2>Changed requests to people</h2>
            <ul className="stack tight">
              {changes.requests.map((change, index) => (
                <RequestChangeView key={index} change={change} />
              ))}
            </ul>
          </section>
        )}
        {Object.entries({ Input: input, Expected: expected }).map(
          ([title, value]) =>
            value !== undefined && (
              <section key={title} className="stack tight">
                <h2>{title}</h2>
                <div className="card plain-value">
                  <Value of={value} />
                </div>
              </section>
            ),
        )}
        <Sides
          title="Ending"
          pairs={[[before, after]]}
          substance={({ ending, output, error }) => [ending, output, error]}
        >
          {endingView}
        </Sides>
        <Sides title="Replies" pairs={rows.replies}>
          {(text) => <Text>{text}</Text>}
        </Sides>
        <Sides title="Requests to people" pairs={rows.requests}>
          {requestView}
        </Sides>
        <Sides
          title="Calls"
          pairs={rows.calls}
          substance={({ name, args, result, error }) => [name, args, result, error]}
        >
          {callView}
        </Sides>
        <Sides title="Path" pairs={rows.path}>
          {(node) => <Text>{node}</Text>}
        </Sides>
      </div>
    </div>
  );
}
