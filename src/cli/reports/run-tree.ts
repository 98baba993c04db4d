// `polder inspect` as text.
import { authorLines } from '../../core/blame.js';
import { describeFailure } from '../../core/failure.js';
import { counted, shorten, toJsonText, toIndentedText, toText } from '../../core/text.js';
import type { CallReport, RunReport, VisitReport } from '../../operations/inspect/report.js';
import {
  blockedText,
  callFacts,
  callLabel,
  elapsed,
  promptText,
  resultText,
  migrationText,
  resumeFields,
  section,
  timeText,
  usageText,
  visitLabel,
  waitText,
} from '../../operations/inspect/wording.js';
import { terminalLine } from '../terminal/output.js';

const BRIEF_CHARACTERS = 70;
const FIELD_CHARACTERS = 400;

interface Branch {
  line: string;
  below?: Branch[];
}

function callBranch(call: CallReport): Branch {
  const { number, input, error, retriedAfter } = call;
  const result = resultText(call);
  const words = [
    `[${number}] ${callLabel(call)}${input === undefined ? '' : ` ${shorten(toText(input), BRIEF_CHARACTERS)}`}`,
    ...callFacts(call),
  ];
  const resultLine = result && `${error ? '✗' : '='} ${shorten(result, error ? FIELD_CHARACTERS : BRIEF_CHARACTERS)}`;
  const below = [retriedAfter && `retried after: ${shorten(retriedAfter, FIELD_CHARACTERS)}`, resultLine];
  return { line: words.join(' · '), below: below.flatMap((line) => (line ? [{ line }] : [])) };
}

function visitBranch(visit: VisitReport): Branch {
  const { calls, children, subAgent, error, caught, skipped, emitted = [], startedAt, endedAt } = visit;
  const time = endedAt > startedAt ? ` · ${elapsed(endedAt - startedAt)}` : '';
  const failure = error
    ? ` ✗ ${error.code}${caught ? `, caught: ${shorten(error.message, FIELD_CHARACTERS)}` : ''}`
    : '';
  return {
    line: `${visitLabel(visit)}${time}${failure}`,
    below: [
      ...calls.map(callBranch),
      ...emitted.map(({ name, data }) => ({ line: `${name}: ${shorten(toText(data), BRIEF_CHARACTERS)}` })),
      ...(subAgent
        ? [
            {
              line: `sub-agent ${subAgent.id} · ${subAgent.status}`,
              below: subAgent.root && [visitBranch(subAgent.root)],
            },
          ]
        : []),
      ...children.map(visitBranch),
      ...(skipped ? [{ line: `… and ${counted(skipped, 'more node')} with no call between them` }] : []),
    ],
  };
}

function treeLines({ line, below = [] }: Branch, lead = '', indent = ''): string[] {
  return [
    lead + terminalLine(line),
    ...below.flatMap((branch, index) => {
      const [fork, rail] = index === below.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      return treeLines(branch, indent + fork, indent + rail);
    }),
  ];
}

export function stackLines(stack = ''): string[] {
  return authorLines(stack).map((line) => `    ${terminalLine(line)}`);
}

export function runTree(report: RunReport): string {
  const { id, agent, status, startedAt, endedAt = Date.now(), runIds, root, error, waiting } = report;
  const value = (shown: unknown): string | false => shown !== undefined && shorten(toJsonText(shown), FIELD_CHARACTERS);
  const fields = (pairs: [string, string | false | undefined][]): string[] =>
    pairs.flatMap(([name, text]) => (text ? [`${name.padEnd(8)} ${terminalLine(text)}`] : []));
  return [
    ...fields([
      ['Run', `${id} (${agent}) · ${status} · ${elapsed(endedAt - startedAt)} · started ${timeText(startedAt)}`],
      ['Input', value(report.input)],
      ['Used', usageText(report.usage)],
      ['History', runIds.length > 1 && `${runIds.length} Temporal runs, joined by continue-as-new`],
      ['History', report.partial && 'The start of the run is no longer kept'],
      ...resumeFields(report.resumes),
      ...(report.migrations ?? []).map((one): [string, string] => ['Migrated', migrationText(one)]),
    ]),
    '',
    ...(root ? treeLines(visitBranch(root)) : ['No node has been entered.']),
    '',
    ...fields([
      ['Waiting', waiting.map(waitText).join(', ')],
      ['Blocked', report.blocked && blockedText(report.blocked)],
      ['Output', value(report.output)],
      ['Failure', error && describeFailure(error)],
    ]),
    ...stackLines(report.stack),
  ]
    .join('\n')
    .trimEnd();
}

/** One call in full. */
export function callText(call: CallReport): string {
  const { number, node, name, input, error } = call;
  const result = resultText(call, toIndentedText);
  const heading = call.request ? 'reply' : 'result';
  return [
    terminalLine([`[${number}] ${callLabel(call)} at ${node}`, ...callFacts(call)].join(' · ')),
    '',
    call.request ? promptText(name, call.request()) : section('input', toIndentedText(input)),
    ...(result === undefined ? [] : [section(error ? 'error' : heading, result)]),
  ].join('\n');
}
