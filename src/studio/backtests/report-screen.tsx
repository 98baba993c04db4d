// A back-test's report. The writes that would change come first, since they are what reaches the world.
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted } from '../../core/text.js';
import type {
  BacktestCase,
  BacktestReport,
  CaseStatus,
  Difference,
  Verdict,
} from '../../operations/backtest/report.js';
import { usageText } from '../../operations/inspect/wording.js';
import { changeQuery, linkWith, usePlace } from '../location.js';
import { Badge } from '../ui/badges.js';
import { ScreenHead, useFirst } from '../ui/screen.js';
import { Empty, Notice, type Tone } from '../ui/states.js';
import { Text } from '../ui/values.js';
import { compactNumber, costText, withMarksShown } from '../ui/wording.js';
import { CaseScreen } from './case-screen.js';
import { CASE_STATUSES, CaseBadge, RequestChangeView, WriteChangeView } from './changes.js';

const VERDICTS: Record<Verdict, [name: string, tone: Tone]> = {
  noWorse: ['No worse', 'good'],
  worse: ['Worse', 'bad'],
  tooFewCases: ['Too few cases to tell', 'warn'],
};
const STATUS_ORDER = Object.keys(CASE_STATUSES) as CaseStatus[];

function VerdictBadge({ verdict }: { verdict: Verdict }): ReactNode {
  const [name, tone] = VERDICTS[verdict];
  return <Badge tone={tone}>{name}</Badge>;
}

function Caveats({ report: { stopped, estimate, counts, unreadable } }: { report: BacktestReport }): ReactNode {
  const why = stopped === 'spendCap' ? 'It reached its cap on spending' : 'It was interrupted';
  return (
    <>
      {stopped && (
        <Notice tone="warn">{`${why}, with ${counted(counts.notRun, 'case')} not run. The same command goes on with them.`}</Notice>
      )}
      {estimate && (
        <Notice tone="neutral">{`A dry run. The other ${counted(estimate.cases, 'case')} would use about ${usageText(estimate)}.`}</Notice>
      )}
      {unreadable.length > 0 && (
        <Notice tone="warn">
          <b>{counted(unreadable.length, 'source')} gave no case</b>
          <Text>{unreadable.map(({ source, error }) => `${source}: ${error.message}`).join('\n')}</Text>
        </Notice>
      )}
    </>
  );
}

function CaseLink({ id }: { id: string }): ReactNode {
  return (
    <a className="pushed text" href={linkWith({ case: id })}>
      {withMarksShown(id)}
    </a>
  );
}

function ChangedWrites({ cases }: { cases: readonly BacktestCase[] }): ReactNode {
  const all = cases.flatMap(({ id, changes }) => changes.writes.map((change) => ({ id, change })));
  const [shown, more] = useFirst(all, 10);
  return (
    <section className="stack tight">
      <h2>Changed writes {all.length > 0 && <span className="faint">{all.length}</span>}</h2>
      {all.length === 0 && <p className="faint">None was found in the cases that ran.</p>}
      <ul className="stack tight">
        {shown.map(({ id, change }, index) => (
          <WriteChangeView key={index} change={change}>
            <CaseLink id={id} />
          </WriteChangeView>
        ))}
      </ul>
      {more}
    </section>
  );
}

function ChangedRequests({ cases }: { cases: readonly BacktestCase[] }): ReactNode {
  const all = cases.flatMap(({ id, changes }) => changes.requests.map((change) => ({ id, change })));
  const [shown, more] = useFirst(all, 10);
  if (all.length === 0) return null;
  return (
    <section className="stack tight">
      <h2>
        Changed requests to people <span className="faint">{all.length}</span>
      </h2>
      <ul className="stack tight">
        {shown.map(({ id, change }, index) => (
          <RequestChangeView key={index} change={change}>
            <CaseLink id={id} />
          </RequestChangeView>
        ))}
      </ul>
      {more}
    </section>
  );
}

interface MeasureProps {
  name: string;
  of: Difference & { verdict?: Verdict };
  format: (amount: number) => string;
}

function Measure({
  name,
  of: { cases, before, after, difference, interval, verdict },
  format,
}: MeasureProps): ReactNode {
  const signed = (amount: number): string => `${amount > 0 ? '+' : ''}${format(amount)}`;
  return (
    <tr>
      <td>{name}</td>
      <td>{verdict && <VerdictBadge verdict={verdict} />}</td>
      <td className="number">{format(before)}</td>
      <td className="number">{format(after)}</td>
      <td className="number">{signed(difference)}</td>
      <td className="number faint">{interval?.map(signed).join(' to ') ?? '–'}</td>
      <td className="number faint">{cases}</td>
    </tr>
  );
}

function Scores({ report: { scores, usage, gate } }: { report: BacktestReport }): ReactNode {
  if (Object.keys(scores).length === 0 && !usage.tokens) return null;
  return (
    <section className="stack tight">
      <h2>Scores</h2>
      <div className="card table-frame">
        <table>
          <thead>
            <tr>
              <th>Mean of</th>
              <th>Verdict, with a margin of {gate.margin}</th>
              {['Before', 'After', 'Difference', '95% interval', 'Cases'].map((name) => (
                <th key={name} className="number">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Object.entries(scores).map(([name, score]) => (
              <Measure key={name} name={name} of={score} format={(amount) => amount.toFixed(2)} />
            ))}
            {usage.tokens && <Measure name="Tokens a run" of={usage.tokens} format={compactNumber} />}
            {usage.cost && <Measure name="Cost a run" of={usage.cost} format={costText} />}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function differencesText({ changes: { writes, output, path, requests }, reason, simulated }: BacktestCase): string {
  const parts = [
    writes.length > 0 && counted(writes.length, 'write'),
    output && 'output',
    path && 'path',
    requests.length > 0 && counted(requests.length, 'request'),
  ];
  return `${reason ?? parts.filter(Boolean).join(', ')}${simulated ? ' (partly simulated)' : ''}`;
}

function Cases({ report: { cases, counts } }: { report: BacktestReport }): ReactNode {
  const { status } = usePlace().query;
  const rank = (one: BacktestCase): number => (one.changes.writes.length > 0 ? -1 : STATUS_ORDER.indexOf(one.status));
  const listed = cases.filter((one) => !status || one.status === status).sort((one, other) => rank(one) - rank(other));
  const [shown, more] = useFirst(listed, 100);
  return (
    <section className="stack tight">
      <div className="row">
        <h2>Cases</h2>
        <select
          className="pushed"
          aria-label="Status"
          value={status ?? ''}
          onChange={({ target }) => changeQuery({ status: target.value })}
        >
          <option value="">All ({cases.length})</option>
          {STATUS_ORDER.map((one) => (
            <option key={one} value={one}>
              {CASE_STATUSES[one][0]} ({counts[one]})
            </option>
          ))}
        </select>
      </div>
      <div className="card table-frame">
        <table className="linked">
          <thead>
            <tr>
              <th>Case</th>
              <th>Status</th>
              <th className="wide-only">Agent</th>
              <th>What differs</th>
            </tr>
          </thead>
          <tbody>
            {shown.map((one, index) => (
              <tr key={index}>
                <td>
                  <a className="row-link" href={linkWith({ case: one.id })}>
                    {withMarksShown(one.id)}
                  </a>
                </td>
                <td>
                  <CaseBadge status={one.status} />
                </td>
                <td className="wide-only">{one.agent}</td>
                <td className="faint text">{withMarksShown(differencesText(one))}</td>
              </tr>
            ))}
          </tbody>
        </table>
        {listed.length === 0 && <Empty icon={SearchX} title="No such cases" />}
      </div>
      {more}
    </section>
  );
}

interface Props {
  title: string;
  parent?: { name: string; link: string };
  report: BacktestReport;
}

export function ReportScreen({ title, parent, report }: Props): ReactNode {
  const { cases, counts, gate, spent } = report;
  const { query } = usePlace();
  const chosen = cases.find(({ id }) => id === query.case);
  if (chosen) return <CaseScreen of={chosen} parent={{ name: title, link: linkWith({ case: undefined }) }} />;
  return (
    <div className="screen">
      <ScreenHead
        title={title}
        parent={parent}
        lead={`${counted(cases.length, 'case')}. The test itself used ${usageText(spent)}.`}
      >
        <VerdictBadge verdict={gate.verdict} />
      </ScreenHead>
      <Caveats report={report} />
      <dl className="card padded figures">
        {STATUS_ORDER.map((status) => (
          <div key={status} className={CASE_STATUSES[status][1]}>
            <dt>{CASE_STATUSES[status][0]}</dt>
            <dd className={counts[status] > 0 ? 'toned' : 'faint'}>{counts[status]}</dd>
          </div>
        ))}
      </dl>
      <div className="stack report">
        <ChangedWrites cases={cases} />
        <ChangedRequests cases={cases} />
        <Scores report={report} />
        <Cases report={report} />
      </div>
    </div>
  );
}
