// The calls that a segment took over in a migration, as if its own history had them. Readers then need know nothing of steps.
import type { ModelOutput, RequestOutput, ToolOutput } from '../format/calls.js';
import { ACTIVITY, FORMAT } from '../format/names.js';
import type { Step } from '../format/recording.js';
import { briefingOf, reenactedSteps } from './briefing.js';
import type { CallEnd, CallRecord } from './facts.js';
import type { Segment } from './segment.js';

type Particulars = { type: string; input: object; end?: Pick<CallEnd, 'output' | 'error'> };

function particularsOf(step: Step, effectOf: (entry: string) => string): Particulars | undefined {
  switch (step.kind) {
    case 'model': {
      const { key, model, request = { prompt: { hash: '?', add: [] }, tools: '?', params: '?' }, result, lost } = step;
      const details = result?.ok === false && [{ ...result.error, usage: lost }];
      const output: ModelOutput | undefined = result?.ok ? { key, reply: result.value, lost } : undefined;
      const end = details ? { error: Object.assign(new Error(result.error.message), { details }) } : { output };
      return { type: ACTIVITY.model, input: { key, model, ...request }, end };
    }
    case 'read':
    case 'write': {
      const { key, tool, args, result } = step;
      const effect = step.kind === 'read' ? 'read' : effectOf(key);
      return { type: tool, input: { key, args, effect }, end: { output: result satisfies ToolOutput | undefined } };
    }
    case 'undo':
      return {
        type: ACTIVITY.undo,
        input: { entry: step.entry, tool: step.tool },
        end: { output: step.report?.result },
      };
    case 'question':
    case 'approval': {
      const { key, request, opened, decision: earlier, timedOut } = step;
      const needed = opened?.needed;
      const output: RequestOutput | undefined = needed?.ok
        ? { ok: true, value: { needed: needed.value, earlier, timedOut } }
        : needed;
      return { type: ACTIVITY.request, input: { key, request }, end: { output } };
    }
    default:
      return undefined;
  }
}

/** Those that had ended. One that was open is begun again, and so is among the segment's own. */
function earlierCalls(segment: Segment): CallRecord[] {
  const { entries = [] } = briefingOf(segment)?.migration?.recording ?? {};
  const effects = new Map(entries.map(({ id, effect }) => [id, effect]));
  const task = segment.tasks[0]?.eventId ?? 0;
  return reenactedSteps(segment).flatMap(({ step, open, key }) => {
    const found = open || !step.end ? undefined : particularsOf(step, (entry) => effects.get(entry) ?? 'once');
    if (!found) return [];
    const { id, node, startedAt: at } = step;
    const own = step.kind === 'write' || key === undefined ? {} : { key };
    const input = { format: FORMAT, node, ...found.input, ...own };
    const end = {
      ...found.end,
      how: found.end?.error ? 'failed' : 'completed',
      eventId: task,
      at: step.end?.at ?? at,
    } as const;
    const called = { id: found.type === ACTIVITY.request ? `${id.split('@')[0]}?` : id, type: found.type, input, end };
    return [{ ...called, eventId: task, task, at, startedAt: at, local: false, attempts: 1 }];
  });
}

export function allCalls(segment: Segment): CallRecord[] {
  return [...earlierCalls(segment), ...segment.calls];
}
