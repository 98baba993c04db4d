// What a migrated segment's history says of the time before: the recording that it was given, and what it made of that.
import { hashText } from '../core/hash.js';
import { sumOfRuns, type RunUsage } from '../core/usage.js';
import type { Page } from '../format/calls.js';
import { ACTIVITY } from '../format/names.js';
import { usageOfStep } from '../format/recorded-usage.js';
import type { Briefing, Played, ReenactedInput, Step } from '../format/recording.js';
import type { CallRecord, Moment, Reset } from './facts.js';
import type { Segment } from './segment.js';

/** The JSON texts that came in pages, by activities of one type, as far as all the pages came. */
export function pagedTexts({ calls }: Segment, type: string): { call: CallRecord; text: string; at: number }[] {
  const pages = new Map<number, string[]>();
  return calls.flatMap((call) => {
    const page = call.end?.output as Page | undefined;
    if (call.type !== type || !call.end || !page) return [];
    const { reading, page: index } = call.input as { reading: number; page: number };
    const texts = [...(pages.get(reading) ?? []).slice(0, index), page.text];
    pages.set(reading, texts);
    const text = texts.length === page.pages ? texts.join('') : undefined;
    return text && hashText(text) === page.digest ? [{ call, text, at: call.end.at }] : [];
  });
}

const briefings = new WeakMap<Segment, (Briefing & { at: number }) | undefined>();

/** `at` is when it was read. */
export function briefingOf(segment: Segment): (Briefing & { at: number }) | undefined {
  if (!briefings.has(segment)) {
    const [read] = pagedTexts(segment, ACTIVITY.readRecording);
    briefings.set(segment, read && { ...(JSON.parse(read.text) as Briefing), at: read.at });
  }
  return briefings.get(segment);
}

/** The resets to the segment's very start, oldest first. Only the last counts. */
export function resetsToStart({ resets, tasks }: Segment): (Moment & Reset)[] {
  return resets.filter(({ eventId }) => eventId < (tasks[0]?.eventId ?? Infinity));
}

/** The reset by which a segment began as a migration of another. */
export function migrationReset(segment: Segment): (Moment & Reset) | undefined {
  const reset = resetsToStart(segment).at(-1);
  return reset?.note?.migration === undefined ? undefined : reset;
}

/** The calls with which it noted that its record had run out. There are none if it did not get so far. */
export function reenactedCalls({ calls }: Segment): CallRecord[] {
  return calls.filter(({ type }) => type === ACTIVITY.reenacted);
}

/** `open`: the new code has begun it again. `key` is that of the new code's call. */
export interface Reenacted {
  step: Step;
  open: boolean;
  key?: string;
  /** The id that it was recorded under. */
  formerId?: string;
}

/** The recorded steps that the new code came to, under its own ids and nodes. */
export function reenactedSteps(segment: Segment): Reenacted[] {
  const steps = briefingOf(segment)?.migration?.recording.steps ?? [];
  const notes = reenactedCalls(segment);
  if (notes.length === 0) return steps.map((step) => ({ step, open: false }));
  const placed = ({ step, id, node, key, open }: Played): Reenacted => ({
    key,
    formerId: typeof step === 'number' ? steps[step]?.id : undefined,
    step: { ...(typeof step === 'number' ? (steps[step] as Step) : step), id, node },
    open: open === true,
  });
  return notes.flatMap(({ input }) => (input as ReenactedInput).played.map(placed));
}

/** What the segment's migrations have left behind was still paid for. */
export function droppedUsageOf(segment: Segment): RunUsage | undefined {
  const recording = briefingOf(segment)?.migration?.recording;
  const notes = reenactedCalls(segment);
  if (!recording || notes.length === 0) return recording?.droppedUsage;
  const played = new Set(notes.flatMap(({ input }) => (input as ReenactedInput).played.map(({ step }) => step)));
  const dropped = recording.steps.filter((_step, index) => !played.has(index));
  return sumOfRuns([recording.droppedUsage, ...dropped.map(usageOfStep)]);
}
