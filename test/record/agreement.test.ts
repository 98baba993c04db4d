import { readdirSync, readFileSync } from 'node:fs';
import { defaultPayloadConverter } from '@temporalio/common';
import { expect, it } from 'vitest';
import { Happenings } from '../../src/client/events/happenings.js';
import { loadDataConverter } from '../../src/host/sdk-internals.js';
import { callReports } from '../../src/operations/inspect/call-reports.js';
import { Decoder } from '../../src/record/decoder.js';
import { importRun } from '../../src/record/history-file.js';
import { readSegment, type Segment } from '../../src/record/segment.js';
import { everySegment } from '../../src/record/stored-run.js';

const decoding = { namespace: 'default', converter: loadDataConverter() };

/** The calls that have ended, as a watcher is told of them. */
async function watched({ workflowId, events }: Pick<Segment, 'workflowId' | 'events'>) {
  const decoder = new Decoder(workflowId, decoding);
  const happenings = new Happenings();
  const calls: Record<string, unknown> = {};
  for (const event of events) {
    for (const fact of await decoder.read(event)) {
      for (const { happening } of happenings.read(fact).happenings) {
        if (!('result' in happening)) continue;
        const { result } = happening;
        expect(calls).not.toHaveProperty([happening.call]);
        calls[happening.call] = result.ok ? result.value : result.error.code;
      }
    }
  }
  return calls;
}

/** The same, as `inspect` reports them. Of the calls before a migration, a watcher is told by the segment that made them. */
function inspected(segment: Segment) {
  const own = [...callReports(segment)].filter(([call]) => segment.calls.includes(call));
  const ended = own.filter(
    ([{ end, cancelled }, { kind }]) => (kind === 'tool' && end) || (kind === 'model' && (end ?? cancelled)),
  );
  return Object.fromEntries(
    ended.map(([, { id, status, output, error }]) => [id, status === 'ok' ? output : (error?.code ?? 'Cancelled')]),
  );
}

const files = readdirSync('test/histories', { recursive: true, encoding: 'utf8' }).filter((name) =>
  name.endsWith('.json'),
);

it.each(files)('a watcher and inspect agree on the calls of %s', async (file) => {
  const run = await importRun(JSON.parse(readFileSync(`test/histories/${file}`, 'utf8')), file);
  for (const segment of everySegment(run)) expect(await watched(segment)).toEqual(inspected(segment));
});

const payloads = (value: unknown) => ({ payloads: [defaultPayloadConverter.toPayload(value)] });
const toolInput = { format: 1, run: { original: 'run' }, node: 'a/b', key: 'key', effect: 'read', args: {} };

async function segmentOf(...attributes: object[]) {
  const started = { workflowExecutionStartedEventAttributes: { originalExecutionRunId: 'run' } };
  const events = [started, ...attributes].map((event, index) => ({ eventId: index + 1, ...event })) as never[];
  return (await readSegment({ ...decoding, events: async () => events }, { workflowId: 'run' }))!;
}

it('a local tool that backed off is one call, with one id and all its attempts', async () => {
  const marker = (attempt: number, rest: object, result?: object) => ({
    markerRecordedEventAttributes: {
      markerName: 'core_local_activity',
      details: {
        data: payloads({ activity_id: `${attempt}`, activity_type: 'quote', attempt, backoff: !result || undefined }),
        input: payloads(toolInput),
        result,
      },
      ...rest,
    },
  });
  const segment = await segmentOf(
    marker(1, { failure: { message: 'Busy.' } }),
    marker(2, {}, payloads({ ok: true, value: 7 })),
  );

  expect([...callReports(segment).values()]).toMatchObject([{ id: 'key', attempts: 2, retriedAfter: 'Busy.' }]);
  expect(await watched(segment)).toEqual({ key: 7 });
});

it.each([
  ['once', 'OutcomeUnknown'],
  ['idempotent', 'ToolFailed'],
])('a %s call whose worker was lost reads %s, as it did to the node', async (effect, code) => {
  const input = payloads({ ...toolInput, effect });
  const segment = await segmentOf(
    { activityTaskScheduledEventAttributes: { activityId: 'a#1/b#1:1', activityType: { name: 'pay' }, input } },
    { activityTaskStartedEventAttributes: { scheduledEventId: 2, attempt: 1 } },
    { activityTaskTimedOutEventAttributes: { scheduledEventId: 2, failure: { message: 'Heartbeat timeout' } } },
  );

  expect(await watched(segment)).toEqual({ 'a#1/b#1:1': code });
  expect(inspected(segment)).toEqual({ 'a#1/b#1:1': code });
});

it('a watcher refuses a later format, as inspect does', async () => {
  const upsertedMemo = { fields: { polder: defaultPayloadConverter.toPayload({ format: 99 }) } };
  const memo = { workflowPropertiesModifiedEventAttributes: { upsertedMemo } };

  await expect(segmentOf(memo)).rejects.toMatchObject({ code: 'UnsupportedFormat' });
  await expect(watched({ workflowId: 'run', events: [memo] })).rejects.toMatchObject({ code: 'UnsupportedFormat' });
});

it("an activity of the app's own is no call, whatever its input holds", async () => {
  const input = payloads({ format: 99, effect: 'blur' });
  const scheduled = { activityId: '1', activityType: { name: 'render' }, input };

  expect(callReports(await segmentOf({ activityTaskScheduledEventAttributes: scheduled })).size).toBe(0);
});
