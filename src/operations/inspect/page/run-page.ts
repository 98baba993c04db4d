// One self-contained page about a run.
import { createHash } from 'node:crypto';
import { describeFailure } from '../../../core/failure.js';
import { shorten, toJsonText, toText } from '../../../core/text.js';
import { describeGraph } from '../../../graph/describe.js';
import type { GraphNode } from '../../../graph/node.js';
import type { Message } from '../../../prompt/messages.js';
import { callsIn, type CallReport, type RunReport, type VisitReport } from '../report.js';
import {
  blockedText,
  callFacts,
  callLabel,
  elapsed,
  messageText,
  NOT_RECORDED,
  resultText,
  migrationText,
  resumeFields,
  timeText,
  usageText,
  visitLabel,
  waitText,
} from '../wording.js';
import { SCRIPT, STYLE } from './assets.js';
import { graphSvg } from './graph-svg.js';
import { embeddedJson, markup, Markup } from './markup.js';

const FIELD_CHARACTERS = 2_000;
const INDENT_PIXELS = 10;

/** Transcripts share their beginnings, so each part names the one before it and is stored once. */
class Parts {
  readonly all: { after: number; role: string; text: string }[] = [];
  private readonly indexes = new Map<number, Map<unknown, number>>();

  add(after: number, role: string, source: Message | string): number {
    const next = this.indexes.get(after) ?? new Map<unknown, number>();
    this.indexes.set(after, next);
    const key = typeof source === 'string' ? `${role} ${source}` : source;
    const known = next.get(key);
    if (known !== undefined) return known;
    next.set(key, this.all.length);
    this.all.push({ after, role, text: typeof source === 'string' ? source : messageText(source) });
    return this.all.length - 1;
  }
}

function transcriptOf(call: CallReport, parts: Parts): object {
  const request = call.request?.();
  const { input, error, retriedAfter, node } = call;
  let last = request ? -1 : parts.add(-1, 'input', toText(input, 2));
  for (const message of request?.messages ?? [])
    last = parts.add(last, message?.role ?? 'missing', message ?? NOT_RECORDED);
  const result = resultText(call, 2);
  const role = request ? 'reply' : 'result';
  if (result !== undefined) last = parts.add(last, error ? 'error' : role, result);
  const facts = [
    node,
    ...callFacts(call),
    ...(request?.tools?.length ? [`tools: ${request.tools.map(({ name }) => name).join(', ')}`] : []),
    ...(retriedAfter ? [`retried after: ${retriedAfter}`] : []),
  ];
  return { title: `[${call.number}] ${callLabel(call)}`, facts: facts.join(' · '), last };
}

function timeline({ root, endedAt: end = Date.now() }: RunReport): Markup[] {
  const start = root?.startedAt ?? end;
  const percent = (time: number): string =>
    `${Math.max(0, Math.min(100, (100 * time) / Math.max(1, end - start))).toFixed(2)}%`;
  const cells = (label: string, depth: number, { startedAt, endedAt = end }: CallReport | VisitReport): Markup =>
    markup`<span style="padding-left:${depth * INDENT_PIXELS}px" title="${label}">${label}</span><span><span class="bar" style="margin-left:${percent(startedAt - start)};width:${percent(endedAt - startedAt)}"></span></span><span>${elapsed(endedAt - startedAt)}</span>`;
  const rows = (visit: VisitReport | undefined, depth: number): Markup[] =>
    visit
      ? [
          markup`<div class="row ${visit.error && 'failed'}">${cells(`${visitLabel(visit)}${visit.error ? ` ✗ ${visit.error.code}` : ''}`, depth, visit)}</div>`,
          ...visit.calls.map(
            (call) =>
              markup`<button class="row ${call.kind} ${call.status} ${call.reused && 'reused'}" data-call="${call.number}">${cells(callLabel(call), depth + 1, call)}</button>`,
          ),
          ...[visit.subAgent?.root, ...visit.children].flatMap((inner) => rows(inner, depth + 1)),
        ]
      : [];
  return rows(root, 0);
}

function summary(report: RunReport): Markup[] {
  const { agent, startedAt, endedAt = Date.now(), usage, input, output, error, waiting } = report;
  const fields: [string, string | false | undefined][] = [
    ['Agent', `${agent} · started ${timeText(startedAt)} · ${elapsed(endedAt - startedAt)} · ${usageText(usage)}`],
    ['Input', input !== undefined && toJsonText(input)],
    ...resumeFields(report.resumes),
    ...(report.migrations ?? []).map((one): [string, string] => ['Migrated', migrationText(one)]),
    ['Waiting', waiting.map(waitText).join(', ')],
    ['Blocked', report.blocked && blockedText(report.blocked)],
    ['Output', output !== undefined && toJsonText(output)],
    ['Failure', error && describeFailure(error)],
  ];
  return fields.flatMap(([name, text]) =>
    text ? [markup`<dt>${name}</dt><dd class="${name}">${shorten(text, FIELD_CHARACTERS)}</dd>`] : [],
  );
}

/** The last visit at each level, and any branch of one. */
function lastVisits(visit: VisitReport | undefined): VisitReport[] {
  if (!visit) return [];
  const cutOff = visit.children.filter((child, index, all) =>
    child.branch === undefined ? index === all.length - 1 : child.endedAt === visit.endedAt,
  );
  return [visit, ...[visit.subAgent?.root, ...cutOff].flatMap(lastVisits)];
}

/** With `strategy`, the graph also shows the nodes and edges that the run did not take. */
export function runPage(report: RunReport, strategy?: GraphNode): string {
  const { id, status, root } = report;
  const calls = callsIn(report);
  const parts = new Parts();
  const first = (calls.findLast(({ error }) => error) ?? calls.findLast(({ kind }) => kind === 'model') ?? calls.at(-1))
    ?.number;
  const data = { calls: calls.map((call) => transcriptOf(call, parts)), parts: parts.all, first };
  const unfinished = new Set(status === 'completed' ? [] : lastVisits(root));
  const code = strategy && strategy.name === root?.name ? describeGraph(strategy.typed()) : undefined;
  const graph = root && graphSvg(root, unfinished, code);
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${createHash('sha256').update(SCRIPT).digest('base64')}'`;
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>${id} · Polder</title>
<style>${new Markup(STYLE)}</style>
<header><h1>${id} <span class="status ${status}">${status}</span></h1><dl>${summary(report)}</dl></header>
<main>
<section id="graph"><h2>Graph</h2>${graph ?? 'No node has been entered.'}</section>
<section id="timeline"><h2>Timeline</h2>${timeline(report)}</section>
<section><h2>Transcript</h2><div id="transcript" aria-live="polite">The run has made no call.</div></section>
</main>
<script id="data" type="application/json">${embeddedJson(data)}</script>
<script>${new Markup(SCRIPT)}</script>
</html>
`.source;
}
