// A deploy from release 1 to today's code, with a run at every kind of place where one can be.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AgentClient, EventOptions, HumanRequest, Run, RunEvent } from 'polder/client';
import { afterAll, beforeAll, describe, expect, inject, it, vi } from 'vitest';
import { OUTSIDE_VARIABLE, readLedger } from './1/app/outside.js';
import { endingOf, idOf, untilAsked, untilAtRest } from './1/driving.js';
import { APP, COMMIT } from './1/release.js';
import { scenarios } from './1/scenarios.js';
import { buildRelease, projectRoot } from './build-release.js';
import { connect, startWorker, type Deployment } from './installation.js';

/** The first run installs the release's dependencies. */
const SET_UP_TIMEOUT_MS = 15 * 60_000;

/** What release 1's client gave to those who watched a run. */
const seenOnRelease = new Map<string, { requests: HumanRequest[]; events: RunEvent[] }>();
const cleanUps: (() => unknown)[] = [];
let today: AgentClient;

async function deploy(deployment: Deployment) {
  const worker = await startWorker(deployment);
  cleanUps.push(() => worker.stop());
  const client = await connect(deployment);
  cleanUps.push(() => client.client.connection.close());
  return { worker, client };
}

async function eventsOf(run: Run<unknown>, options?: EventOptions) {
  const events: RunEvent[] = [];
  for await (const event of run.events(options)) events.push(event);
  return events;
}

/** Only a watcher that follows a run gets the text of a call that has not ended. */
async function eventsUpToFirstText(run: Run<unknown>) {
  const events: RunEvent[] = [];
  for await (const event of run.events()) {
    events.push(event);
    if (event.type === 'textDelta') break;
  }
  return events;
}

const isLiveText = ({ type }: RunEvent) => type === 'textDelta' || type === 'restart';

/** The events without what depends on when they were watched: cursors, and the pieces in which text came. */
function happenings(events: RunEvent[]) {
  return events.filter((event) => !isLiveText(event)).map(({ cursor, ...happening }) => happening);
}

/** What a watcher shows as the text of each model call. */
function textByCall(events: RunEvent[]) {
  const texts = new Map<string, string>();
  for (const event of events) {
    if (event.type === 'textDelta') texts.set(event.call, (texts.get(event.call) ?? '') + event.text);
    if (event.type === 'restart' && event.call) texts.delete(event.call);
  }
  return texts;
}

beforeAll(async () => {
  const release = await buildRelease(COMMIT);
  const outside = mkdtempSync(join(tmpdir(), 'polder-'));
  cleanUps.push(() => rmSync(outside, { recursive: true, force: true }));
  vi.stubEnv(OUTSIDE_VARIABLE, outside);
  const place = { app: APP, address: inject('temporalAddress'), taskQueue: `upgrade-${randomUUID()}` };

  const old = await deploy({ ...place, polder: release });
  for (const scenario of scenarios) {
    await scenario.begin(old.client, scenario.name);
    const run = old.client.get(scenario.name);
    await untilAtRest(run);
    const events = scenario.stopsInText ? await eventsUpToFirstText(run) : await eventsOf(run, { follow: false });
    seenOnRelease.set(scenario.name, { requests: await run.pending(), events });
  }
  await old.worker.stop();

  today = (await deploy({ ...place, polder: projectRoot })).client;
}, SET_UP_TIMEOUT_MS);

afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  vi.unstubAllEnvs();
});

describe('a run that release 1 began', () => {
  it.each(scenarios)("ends on today's worker and client: $name", async (scenario) => {
    const { name, ending, ledger, modelCalls } = scenario;
    const { requests, events: before } = seenOnRelease.get(name)!;
    const run = today.get(name);
    // Today's objects may have more fields than release 1's, here and below.
    expect(await run.pending()).toMatchObject(requests);

    await scenario.finish(run, requests, today);

    expect(await endingOf(run)).toEqual(ending);
    expect(readLedger(name).sort()).toEqual(ledger);
    const { usage } = await run.inspect();
    expect(usage).toMatchObject({ modelCalls, inputTokens: 10 * modelCalls, outputTokens: 5 * modelCalls });

    const whole = await eventsOf(run);
    if (scenario.resetsLate) {
      // The last cursor is in a Temporal run that the reset left behind.
      const [first, ...rest] = await eventsOf(run, { after: before.at(-1)!.cursor });
      const resumedAt = whole.findIndex(({ type }) => type === 'resumed');
      expect(first).toMatchObject({ type: 'resumed' });
      expect(happenings(rest)).toEqual(happenings(whole.slice(resumedAt + 1)));
      return;
    }
    // A watcher may have stopped at any event.
    for (const [index, { cursor }] of before.entries()) {
      const joined = [...before.slice(0, index + 1), ...(await eventsOf(run, { after: cursor }))];
      expect(happenings(whole), `after event ${index}`).toMatchObject(happenings(joined));
      expect(textByCall(joined), `after event ${index}`).toEqual(textByCall(whole));
    }
  });

  it('leaves no approval that the next run under its id would take', async () => {
    const id = 'approvals-waiting';
    const next = await today.start('clerk', JSON.stringify([[{ name: 'pay', args: { order: id, amount: 101 } }]]), {
      id,
    });
    await untilAsked(next, 'pay 101');
    const old = idOf(seenOnRelease.get(id)!.requests, 'pay 101');
    await expect(next.approve(old)).rejects.toMatchObject({ code: 'UnknownRequest' });
  });
});
