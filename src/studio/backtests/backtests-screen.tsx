import { useMutation } from '@tanstack/react-query';
import { FlaskConical, FolderOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { isRecord, parseJson } from '../../core/json.js';
import type { BacktestReport } from '../../operations/backtest/report.js';
import { useApi, useSession } from '../api/queries.js';
import { linkTo, usePlace } from '../location.js';
import { ScreenHead } from '../ui/screen.js';
import { Empty, Loaded, Refusal } from '../ui/states.js';
import { momentText } from '../ui/wording.js';
import { ReportScreen } from './report-screen.js';

const PARENT = { name: 'Back-tests', link: linkTo(['backtests']) };

function isReport(value: unknown): value is BacktestReport {
  return isRecord(value) && Array.isArray(value.cases) && [value.gate, value.counts, value.scores].every(isRecord);
}

function notAReport(name: string): Error {
  return new Error(`${name} is not a back-test’s report. Save one with "polder backtest --json", as JSON in UTF-8.`);
}

export function SavedReportScreen({ name }: { name: string }): ReactNode {
  const saved = useApi('GET /api/backtests/:name', { of: name });
  return (
    <Loaded from={saved} what="The report">
      {(report) =>
        isReport(report) ? (
          <ReportScreen title={name} parent={PARENT} report={report} />
        ) : (
          <div className="screen">
            <Refusal error={notAReport(name)} />
          </div>
        )
      }
    </Loaded>
  );
}

function NoReports(): ReactNode {
  return (
    <Empty icon={FlaskConical} title="No saved reports">
      <p>
        <code>polder backtest</code> runs changed code on recorded runs, and reports what it would have done otherwise.
      </p>
    </Empty>
  );
}

function SavedReports(): ReactNode {
  const saved = useApi('GET /api/backtests', {}, { everyMs: 10_000 });
  return (
    <Loaded from={saved} what="The reports">
      {({ backtests }) =>
        backtests.length === 0 ? (
          <NoReports />
        ) : (
          <table className="linked">
            <thead>
              <tr>
                <th>Report</th>
                <th className="number">Saved</th>
              </tr>
            </thead>
            <tbody>
              {backtests.map(({ name, savedAt }) => (
                <tr key={name}>
                  <td>
                    <a className="row-link text" href={linkTo(['backtests', name])}>
                      {name}
                    </a>
                  </td>
                  <td className="number faint">{momentText(savedAt)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        )
      }
    </Loaded>
  );
}

export function BacktestsScreen(): ReactNode {
  const { user } = useSession();
  const { file } = usePlace().query;
  // The file is read by the browser, and sent nowhere.
  const opened = useMutation({
    async mutationFn(chosen: File) {
      const report = parseJson(await chosen.text())?.value;
      if (!isReport(report)) throw notAReport(chosen.name);
      return { name: chosen.name, report };
    },
    onSuccess: ({ name }) => location.assign(linkTo(['backtests'], { file: name })),
  });
  if (file !== undefined && opened.data?.name === file)
    return <ReportScreen title={file} parent={PARENT} report={opened.data.report} />;
  const maySeeSaved = user.mayOperate && Object.keys(user.labels).length === 0;
  return (
    <div className="screen">
      <ScreenHead title="Back-tests">
        <label className="button pushed">
          <FolderOpen /> Open a file
          <input
            className="unseen"
            type="file"
            accept=".json,application/json"
            onChange={({ target }) => {
              if (target.files?.[0]) opened.mutate(target.files[0]);
              target.value = '';
            }}
          />
        </label>
      </ScreenHead>
      <Refusal error={opened.error} />
      <div className="card table-frame">{maySeeSaved ? <SavedReports /> : <NoReports />}</div>
    </div>
  );
}
