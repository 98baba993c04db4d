// Differences that Temporal's replayer cannot see: it compares which commands are issued, not what they carry.
import { structuredPatch } from 'diff';
import { shorten, toJsonText } from '../../core/text.js';
import type { ModelInput, ToolInput } from '../../format/calls.js';
import { pathOfVisit } from '../../format/ids.js';
import { ModelRequestReader } from '../../format/model-request-reader.js';
import { ACTIVITY } from '../../format/names.js';
import { kindOf, toolNameOf } from '../../record/calls.js';
import type { CallRecord } from '../../record/facts.js';
import { readerOf, requestFrom } from '../../record/model-requests.js';
import type { Segment } from '../../record/segment.js';
import { promptText } from '../inspect/wording.js';
import type { Seen } from './replayer.js';
import type { ReplayChange } from './report.js';

const MAX_DIFF_CHARACTERS = 20_000;
const MAX_EDITED_LINES = 2_000;

export function change(kind: ReplayChange['kind'], node: string | undefined, was: string, is: string): ReplayChange {
  const patch = structuredPatch('', '', `${was}\n`, `${is}\n`, '', '', { context: 1, maxEditLength: MAX_EDITED_LINES });
  const diff =
    patch?.hunks.map(({ lines }) => lines.join('\n')).join('\n …\n') ?? '(too many lines differ to be shown)';
  return {
    kind,
    node,
    diff: shorten(diff || '(they differ in a part that is not text)', MAX_DIFF_CHARACTERS),
    count: 1,
  };
}

/** An edited system prompt is in every later call, and is told once. */
export function merged(changes: readonly ReplayChange[]): ReplayChange[] {
  const byEdit = new Map<string, ReplayChange>();
  for (const one of changes) {
    const edit = one.kind + (one.diff.match(/^[-+].*/gm) ?? []).join('\n');
    const first = byEdit.get(edit);
    byEdit.set(edit, first ? { ...first, count: first.count + one.count } : one);
  }
  return [...byEdit.values()];
}

export function changedCalls(segment: Segment, seen: readonly Seen[]): ReplayChange[] {
  const made = seen.filter((one) => one.type === 'model' || one.type === 'tool');
  const [recordedKeys, madeKeys] = [
    new Set(segment.calls.map(({ input }) => input.key)),
    new Set(made.map(({ site }) => site.key)),
  ];
  const unmatched = segment.calls.filter((call) => kindOf(call) && !madeKeys.has(call.input.key ?? ''));
  if (unmatched.length === 0) return [];
  const [before, now] = [readerOf(segment), new ModelRequestReader(new Map())];
  for (const one of made) if (one.type === 'model') now.absorb(one.request);

  return made.flatMap((one) => {
    const { id, node, key } = one.site;
    const type = one.type === 'model' ? ACTIVITY.model : one.tool;
    const fits = (call: CallRecord): boolean =>
      toolNameOf(call) === type && (call.id === id || (call.input.node === node && pathOfVisit(call.id) !== node));
    const index = recordedKeys.has(key) ? -1 : unmatched.findIndex(fits);
    const [call] = index < 0 ? [] : unmatched.splice(index, 1);
    if (!call) return [];
    if (one.type === 'tool') {
      const [was, is] = [toJsonText((call.input as ToolInput).args, 2), toJsonText(one.args, 2)];
      return was === is ? [] : [change('arguments', node, `${type} ${was}`, `${type} ${is}`)];
    }
    const input = call.input as ModelInput;
    const was = promptText(input.model, requestFrom(before, input), true);
    const is = promptText(one.model, requestFrom(now, one.request), true);
    return was === is && input.prompt.hash === one.request.prompt.hash ? [] : [change('prompt', node, was, is)];
  });
}

/** Nodes that make no call can be added, removed and renamed without Temporal noticing. */
export function changedPath(segment: Segment, seen: readonly Seen[], before: number): ReplayChange[] {
  if (segment.journal.some(({ entry }) => entry.type === 'skipped')) return [];
  const journal = segment.journal
    .filter(({ task }) => task < before)
    .sort((one, other) => one.entry.seq - other.entry.seq);
  const was = journal.flatMap(({ entry }) => (entry.type === 'node' ? [entry.visit] : []));
  const is = seen.flatMap((one) => (one.type === 'nodeStarted' && one.task < before ? [one.visit] : []));
  const [wasSet, isSet] = [new Set(was), new Set(is)];
  // The last nodes entered may not have reached the history yet.
  const lastRecorded = is.findLastIndex((visit) => wasSet.has(visit));
  const first = was.find((visit) => !isSet.has(visit)) ?? is.slice(0, lastRecorded).find((visit) => !wasSet.has(visit));
  const lines = (visits: string[]): string => visits.map(pathOfVisit).join('\n');
  return first === undefined ? [] : [change('path', pathOfVisit(first), lines(was), lines(is))];
}
