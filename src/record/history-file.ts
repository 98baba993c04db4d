// History files: Temporal's own JSON, to which `export` adds the run's other histories under `polder`.
import type { DataConverter } from '@temporalio/common';
import { isTooDeep, MAX_KEPT_DEPTH } from '../core/depth.js';
import { AgentError, messageOf } from '../core/failure.js';
import { shorten } from '../core/text.js';
import { FORMAT } from '../format/names.js';
import { loadedConverter } from '../host/data-converter.js';
import { readJsonText } from '../host/json-text.js';
import { historyFromJSON, historyToJSON } from '../host/sdk-internals.js';
import { checkFormat, startIn } from './decoder.js';
import type { HistoryEvent } from './histories.js';
import { runIdOf, type Segment } from './segment.js';
import { everySegment, loadRun, type StoredRun } from './stored-run.js';

/** What `export` gives. `events` is the latest Temporal run, so Temporal's own tools read it too. Stored format. */
export interface ExportedRun {
  events: unknown[];
  polder: {
    format: number;
    namespace: string;
    workflowId: string;
    /** How many `events` there are, so that a file that was cut short is noticed. */
    length: number;
    /** Earlier runs before a continue-as-new, and sub-agents. */
    others: { workflowId: string; events: unknown[] }[];
  };
}

function eventsAsJson({ events }: Segment): unknown[] {
  return (JSON.parse(historyToJSON({ events: [...events] })) as { events: unknown[] }).events;
}

/** Payloads stay as the server has them, so what a codec encrypted stays encrypted. */
export function exportRun(run: StoredRun): ExportedRun {
  const { last, namespace } = run;
  const others = everySegment(run)
    .filter((segment) => segment !== last)
    .map((segment) => ({ workflowId: segment.workflowId, events: eventsAsJson(segment) }));
  return {
    events: eventsAsJson(last),
    polder: { format: FORMAT, namespace, workflowId: last.workflowId, length: last.events.length, others },
  };
}

function invalid(name: string, problem: string): AgentError {
  return new AgentError(
    'InvalidHistory',
    `${name} ${problem}. Save a history with "polder export ID", "temporal workflow show -o json" or Temporal UI's download.`,
  );
}

function parseEvents(json: unknown, name: string): HistoryEvent[] {
  if (!Array.isArray(json) || json.length === 0) throw invalid(name, 'is not a Temporal history: it has no events');
  let events: HistoryEvent[];
  try {
    events = historyFromJSON({ events: json }).events ?? [];
  } catch (error) {
    throw invalid(name, `is not a Temporal history: ${shorten(messageOf(error), 200)}`);
  }
  // Temporal UI saves them in the order in which it shows them.
  events.sort((one, other) => Number(one.eventId) - Number(other.eventId));
  const gap = events.findIndex((event, index) => Number(event.eventId) !== index + 1);
  if (gap >= 0) throw invalid(name, `is incomplete: event ${gap + 1} is missing`);
  const start = startIn(events[0]);
  if (!start) throw invalid(name, 'does not begin with the start of a run');
  // The server writes a start in one batch with the first workflow task.
  if (events.length === 1 && !start.delayed) throw invalid(name, 'is cut short');
  return events;
}

export function parseHistoryText(text: string, name: string): unknown {
  const json = readJsonText(text, 'It may be cut short');
  if ('value' in json) return json.value;
  throw invalid(name, `is not JSON: ${json.problem}`);
}

/** The run in a file's JSON. `name` is for messages. */
export async function importRun(json: unknown, name: string, dataConverter?: DataConverter): Promise<StoredRun> {
  if (isTooDeep(json, MAX_KEPT_DEPTH)) throw invalid(name, `is nested more than ${MAX_KEPT_DEPTH} levels deep`);
  const file = (Array.isArray(json) ? { events: json } : (json ?? {})) as Partial<ExportedRun>;
  const { format = FORMAT, namespace = 'default', others = [], length } = file.polder ?? {};
  checkFormat(format, name);
  const events = parseEvents(file.events, name);
  if (events.length < (length ?? 0)) throw invalid(name, `is cut short: it has ${events.length} of ${length} events`);
  if (!Array.isArray(others)) throw invalid(name, 'is damaged: "others" is not a list');
  const histories = new Map(
    [events, ...others.map((other: (typeof others)[number] | null) => parseEvents(other?.events, name))].map((one) => [
      runIdOf(one),
      one,
    ]),
  );
  const workflowId = file.polder?.workflowId ?? (startIn(events[0])?.workflowId || 'unknown');
  if (typeof workflowId !== 'string') throw invalid(name, 'is damaged: "workflowId" is not text');
  const reads = new Map<string, number>();
  function read(runId: string): HistoryEvent[] | undefined {
    const count = (reads.get(runId) ?? 0) + 1;
    reads.set(runId, count);
    // A server's histories lead from one to another without a circle. A file's need not.
    if (histories.has(runId) && count > histories.size + 1)
      throw invalid(name, 'is damaged: a run in it follows itself');
    return histories.get(runId);
  }
  return loadRun(
    {
      namespace,
      converter: loadedConverter(dataConverter),
      events: ({ runId = '' }) => Promise.resolve(runId).then(read),
    },
    { workflowId, runId: runIdOf(events) },
  ).catch((error: unknown) => {
    // The decoder trusts a payload to have the shape that Polder gave it.
    throw error instanceof TypeError ? invalid(name, `is damaged (${error.message})`) : error;
  });
}
