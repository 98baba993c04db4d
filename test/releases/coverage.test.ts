// A replay guards only what the histories hold. So each name of the stored format must be in one that is still open,
// which a worker has to carry on, and in one that has ended.
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';

interface Payload {
  data: string;
}

/** The parts of Temporal's JSON that name something of the stored format. */
interface HistoryEvent {
  eventType: string;
  activityTaskScheduledEventAttributes?: { activityType: { name: string } };
  workflowExecutionUpdateAcceptedEventAttributes?: { acceptedRequest?: { input: { name: string } } };
  workflowExecutionSignaledEventAttributes?: { signalName: string };
  workflowPropertiesModifiedEventAttributes?: { upsertedMemo: { fields: object } };
  markerRecordedEventAttributes?: { markerName: string; details: Record<string, { payloads: Payload[] }> };
}

interface HistoryFile {
  events: HistoryEvent[];
  polder: { others: { events: HistoryEvent[] }[] };
}

/** Queries are in the format too, but leave no event. */
const KINDS = ['activity', 'update', 'signal', 'patch', 'memo'];
const ANY_TOOL = "the tool's name";
const ENDS_A_RUN = /^EVENT_TYPE_WORKFLOW_EXECUTION_(COMPLETED|FAILED|CANCELED|TERMINATED|TIMED_OUT)$/;

/** The rows of the docs' table, as `activity polder.model`. */
function documentedFormat() {
  const rows = readFileSync('docs/architecture.md', 'utf8').matchAll(/^\| (.+?) +\| (\w+) +\|/gm);
  return [...rows].flatMap(([, cell = '', kind = '']) => {
    if (!KINDS.includes(kind)) return [];
    const names = cell.match(/(?<=`)polder[\w.]*(?=`)/g) ?? [cell];
    return names.map((name) => `${kind} ${name}`);
  });
}

function formatNameOf(event: HistoryEvent) {
  const activity = event.activityTaskScheduledEventAttributes?.activityType.name;
  if (activity) return `activity ${activity.startsWith('polder.') ? activity : ANY_TOOL}`;

  const update = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest?.input.name;
  if (update) return `update ${update}`;

  const signal = event.workflowExecutionSignaledEventAttributes?.signalName;
  if (signal) return `signal ${signal}`;

  const memo = event.workflowPropertiesModifiedEventAttributes?.upsertedMemo.fields;
  if (memo) return `memo ${Object.keys(memo).join()}`;

  const marker = event.markerRecordedEventAttributes;
  if (marker?.markerName !== 'core_patch') return undefined;
  const payload = marker.details['patch-data']?.payloads[0]?.data ?? '';
  const { id } = JSON.parse(Buffer.from(payload, 'base64').toString()) as { id: string };
  // A node's path or a visit's id follows the name.
  return `patch ${id.split(' ')[0]}`;
}

function recordedRuns() {
  const files = readdirSync('test/histories', { recursive: true, encoding: 'utf8' });
  return files
    .filter((file) => file.endsWith('.json'))
    .map((file) => {
      const { events, polder } = JSON.parse(readFileSync(`test/histories/${file}`, 'utf8')) as HistoryFile;
      const allEvents = [...events, ...polder.others.flatMap((other) => other.events)];
      const state = events.some(({ eventType }) => ENDS_A_RUN.test(eventType)) ? 'closed' : 'open';
      return { state, names: allEvents.map(formatNameOf) };
    });
}

const documented = documentedFormat();
const runs = recordedRuns();

it.each(KINDS)("the docs' table of the stored format has a row of the kind %s", (kind) => {
  expect(documented.filter((name) => name.startsWith(`${kind} `))).not.toEqual([]);
});

describe.each(['open', 'closed'])('the histories of %s runs', (state) => {
  const recorded = new Set(runs.filter((run) => run.state === state).flatMap((run) => run.names));

  it.each(documented)('hold the %s', (name) => {
    expect(recorded).toContain(name);
  });
});
