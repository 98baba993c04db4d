// A back-test as text: changed writes first, and the verdict last.
import { describeFailure } from '../../core/failure.js';
import { isRecord } from '../../core/json.js';
import { counted, shorten, toJsonText } from '../../core/text.js';
import type { UsageTotal } from '../../core/usage.js';
import { digest } from '../../operations/backtest/changes.js';
import type {
  BacktestCase,
  BacktestReport,
  BacktestRun,
  Difference,
  WriteChange,
} from '../../operations/backtest/report.js';
import { table, terminalLine } from '../terminal/output.js';

/** Of each section but the writes, which are all listed. */
const MAX_ROWS = 20;
const CELL_CHARACTERS = 70;
const CONTEXT_CHARACTERS = 20;

const VERDICTS = { noWorse: 'no worse', worse: 'worse', tooFewCases: 'too few cases' };

function section(title: string, heading: readonly string[], rows: readonly string[][], most = MAX_ROWS): string[] {
  if (rows.length === 0) return [];
  const lines = table([heading, ...rows.slice(0, most)].map((row) => row.map(terminalLine))).split('\n');
  const more = rows.length > most ? [`and ${rows.length - most} more, which --json and --html show`] : [];
  return [title, ...[...lines, ...more].map((line) => `  ${line}`), ''];
}

/** Long texts are shown from shortly before where they part. */
function sideBySide(before: string, after: string): [string, string] {
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const from = same > CELL_CHARACTERS - CONTEXT_CHARACTERS ? same - CONTEXT_CHARACTERS : 0;
  const cell = (text: string): string =>
    shorten((from > 0 ? '…' : '') + text.slice(from), CELL_CHARACTERS).toWellFormed();
  return [cell(before), cell(after)];
}

/** Arguments that are too long for a cell are narrowed to the fields that differ. */
function argumentCells({ before, after }: WriteChange): [string, string] {
  const [was, is] = [before ? toJsonText(before.args) : '(none)', after ? toJsonText(after.args) : '(none)'];
  const [old, present] = [before?.args, after?.args];
  if (Math.max(was.length, is.length) <= CELL_CHARACTERS || !isRecord(old) || !isRecord(present) || was === is)
    return sideBySide(was, is);
  const differing = (own: typeof old, other: typeof old): string =>
    `… ${toJsonText(Object.fromEntries(Object.entries(own).filter(([name, value]) => digest(value) !== digest(other[name]))))}`;
  return sideBySide(differing(old, present), differing(present, old));
}

function writeRows({ id, changes, trials, simulated, status, after }: BacktestCase): string[][] {
  const unsteady = trials.some((one) => one !== status);
  const share = unsteady
    ? [`${trials.filter((one) => one !== 'same').length} of ${trials.length} trials not the same`]
    : [];
  return changes.writes.map((change) => {
    const how = change.needsApproval ? ['needs approval'] : after?.ending === 'offRecord' ? ['then off record'] : [];
    const order = change.overtakes === undefined ? [] : [`now before ${change.overtakes}`];
    const notes = [...order, ...how, ...(simulated && how.length === 0 ? ['simulated'] : []), ...share];
    return [id, change.tool, ...argumentCells(change), notes.join(', ')];
  });
}

function endText({ ending, output, error }: BacktestRun): string {
  if (ending === 'completed') return toJsonText(output);
  return error ? describeFailure(error) : `(${ending === 'offRecord' ? 'off record' : ending})`;
}

/** From where two lists part. */
function parting(before: readonly string[], after: readonly string[]): [string[], string[]] {
  const found = before.findIndex((item, index) => item !== after[index]);
  const at = found < 0 ? before.length : found;
  return [before.slice(at), after.slice(at)];
}

function outputRows({ id, before, after, changes, status, expected }: BacktestCase): string[][] {
  if (!after || status === 'failed') return [];
  if (!before) {
    const wanted = expected === undefined ? '' : toJsonText(expected);
    return status === 'changed' ? [[id, ...sideBySide(wanted, endText(after))]] : [];
  }
  if (!changes.output) return [];
  const [[was = '(no reply)'], [is = '(no reply)']] = parting(before.replies, after.replies);
  return [[id, ...(was === is ? sideBySide(endText(before), endText(after)) : sideBySide(was, is))]];
}

function pathRows({ id, before, after, changes }: BacktestCase): string[][] {
  if (!changes.path || !before || !after) return [];
  const names = (paths: string[]): string =>
    shorten(paths.map((path) => path.slice(path.indexOf('/') + 1)).join(' > '), CELL_CHARACTERS) || '(ends)';
  return [[id, ...parting(before.path, after.path).map(names)]];
}

function requestRows({ id, changes }: BacktestCase): string[][] {
  return changes.requests.map(({ node, tool, args, question = '', action, dropped }) => [
    id,
    node,
    shorten(tool ? `approve ${tool} ${toJsonText(args)}` : question, 2 * CELL_CHARACTERS),
    dropped ? 'no longer asked' : action ? 'answered as before' : 'nobody has answered',
  ]);
}

/** Cases with the same thing to say are told once. */
function grouped(cases: readonly BacktestCase[], textsOf: (one: BacktestCase) => string[]): string[][] {
  const groups = new Map<string, string[]>();
  for (const one of cases) for (const text of textsOf(one)) groups.set(text, [...(groups.get(text) ?? []), one.id]);
  return [...groups].map(([text, [first = '', ...more]]) => [
    more.length > 0 ? `${first} and ${more.length} more` : first,
    text,
  ]);
}

function differenceCells({ before, after, difference, interval }: Difference, digits: number): string[] {
  const signed = (value: number): string => `${value < 0 ? '' : '+'}${value.toFixed(digits)}`;
  return [before.toFixed(digits), after.toFixed(digits), signed(difference), interval?.map(signed).join(' to ') ?? ''];
}

export function spendText({ modelCalls, inputTokens, outputTokens, cost }: UsageTotal): string {
  const amounts = [
    counted(inputTokens + outputTokens, 'token'),
    ...(cost === undefined ? [] : [`cost ${cost.toFixed(4)}`]),
  ];
  return [counted(modelCalls, 'model call'), ...(modelCalls > 0 ? amounts : [])].join(', ');
}

function summary({ cases, counts, spent, estimate, stopped }: BacktestReport): string[] {
  const labels = {
    same: 'same',
    changed: 'changed',
    offRecord: 'off record',
    failed: 'failed',
    unreadable: 'unreadable',
  };
  const named = Object.entries({ ...labels, notRun: estimate ? 'to run live' : 'not run' });
  const parts = named.flatMap(([key, label]) =>
    counts[key as 'same'] > 0 ? [`${counts[key as 'same']} ${label}`] : [],
  );
  const total = cases.length + counts.unreadable + counts.notRun;
  const kept = spent.kept > 0 ? `, and reused ${spent.kept} that had been paid for` : '';
  const why = stopped === 'spendCap' ? 'The cap on spend was reached' : 'It was interrupted';
  return [
    `${counted(total, 'case')}: ${parts.join(', ')}.`,
    estimate
      ? `A back-test would make about ${spendText(estimate)}, judges aside.`
      : `It made ${spendText(spent)}${kept}.`,
    ...(stopped ? [`${why}. The same command goes on, and pays for nothing twice.`] : []),
  ];
}

/** A case that stops at a new request says nothing of the writes beyond it. */
function isComparedToEnd({ before, reason, changes }: BacktestCase): boolean {
  const waits = changes.requests.some(({ action, dropped }) => !action && !dropped);
  return before !== undefined && reason === undefined && !waits;
}

export function backtestText(report: BacktestReport, isGated: boolean): string {
  const { cases, scores, usage, unreadable, gate, estimate } = report;
  const altered = cases.filter(({ changes }) => changes.writes.length > 0);
  const reasons = (wanted: string): string[][] =>
    grouped(cases, ({ status, reason = '' }) => (status === wanted ? [reason] : []));
  const measures = [
    ...Object.entries(scores).map(([name, score]) => [
      name,
      ...differenceCells(score, 3),
      isGated ? VERDICTS[score.verdict] : '',
    ]),
    ...(usage.tokens ? [['tokens', ...differenceCells(usage.tokens, 1)]] : []),
    ...(usage.cost ? [['cost', ...differenceCells(usage.cost, 5)]] : []),
  ];
  const isCompared = cases.some(({ before }) => before);
  const compared = cases.filter(isComparedToEnd).length;
  const some = compared < cases.length + report.counts.notRun ? ' that could be compared' : '';
  const noWrites = compared > 0 ? [`No write changes in ${counted(compared, 'case')}${some}.`, ''] : [];
  const writes = `Writes change in ${altered.length} of ${counted(cases.length, 'case')}`;
  return [
    ...section(writes, ['CASE', 'TOOL', 'BEFORE', 'AFTER'], altered.flatMap(writeRows), Infinity),
    ...(altered.length === 0 ? noWrites : []),
    ...section('Outputs', ['CASE', isCompared ? 'BEFORE' : 'EXPECTED', 'AFTER'], cases.flatMap(outputRows)),
    ...section('Paths, from where they part', ['CASE', 'BEFORE', 'AFTER'], cases.flatMap(pathRows)),
    ...section('Changed requests to people', ['CASE', 'NODE', 'REQUEST'], cases.flatMap(requestRows)),
    ...section('Off the record', ['CASE', 'WHY'], reasons('offRecord')),
    ...section('Failed', ['CASE', 'WHY'], reasons('failed')),
    ...section(
      'Unreadable',
      ['SOURCE', 'WHY'],
      unreadable.map(({ source, error }) => [source, describeFailure(error)]),
      Infinity,
    ),
    ...section(
      'Notes',
      ['CASE', 'NOTE'],
      grouped(cases, ({ notes }) => notes),
    ),
    ...section(
      'Means for a case',
      ['MEASURE', 'BEFORE', 'AFTER', 'CHANGE', '95% INTERVAL'],
      estimate ? [] : measures,
      Infinity,
    ),
    ...summary(report),
    ...(isGated ? [`The gate, with a margin of ${gate.margin}: ${VERDICTS[gate.verdict]}.`] : []),
  ].join('\n');
}
