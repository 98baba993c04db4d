// The two ways out of most of these races pay with different tools, so matching calls to entries cannot keep them to one payment.
import { randomUUID } from 'node:crypto';
import { AgentError } from 'polder';
import type { Run } from 'polder/client';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import {
  fallsBack,
  races,
  racesBelow,
  settled,
  sharesBudget,
  triesListedBanks,
  triesTwoBanks,
  triesTwoBanksBelow,
  writesAtBothBanks,
} from '../../apps/business/agents.js';
import { resetToStart } from '../../releases/1/driving.js';
import { serve } from '../../support/apps.js';
import { readLedger, writeLedger } from '../../support/ledger.js';
import { newLedger, startRestless } from '../../support/people.js';

const APP = 'test/apps/business';
/** The ledgers for which `check` fails, those for which `mayTimeOut` and `transfer` do, and those for which `receipt` does. */
const failing = new Set<string>();
const down = new Set<string>();
const withoutReceipt = new Set<string>();

function unlessIn(ledgers: Set<string>) {
  return ({ ledger }: { ledger: string }) => {
    if (ledgers.has(ledger)) throw new AgentError('ToolFailed', 'Not yet.');
    return true;
  };
}

/** A plain error, which leaves the call in doubt. */
function transfer({ ledger, what }: { ledger: string; what: unknown }) {
  if (down.has(ledger)) throw new Error('Not yet.');
  writeLedger(ledger, what);
}

let app: TestApp;
beforeAll(async () => {
  app = await serve(APP, {
    tools: { check: unlessIn(failing), mayTimeOut: unlessIn(down), receipt: unlessIn(withoutReceipt), transfer },
  });
});
afterAll(() => app.close());

/** The run's deadline passes, it fails, and only then does the word come. */
async function failedBeforeWord(start: (ledger: string) => Promise<Run<boolean>>) {
  const ledger = newLedger();
  failing.add(ledger);
  const run = await start(ledger);
  await expect(run.result()).rejects.toThrow('Not yet.');
  await app.client.publish(settled, { n: 1 }, { key: run.id });
  failing.delete(ledger);
  return { run, ledger };
}

async function resetToBeforeDeadline(run: Run<boolean>) {
  const { runId } = await run.handle.describe();
  const events = (await run.handle.fetchHistory()).events!;
  const fired = events.findIndex((event) => event.timerFiredEventAttributes);
  const task = events.slice(0, fired).findLast((event) => event.workflowTaskCompletedEventAttributes)!;
  await app.client.client.workflowService.resetWorkflowExecution({
    namespace: app.client.client.options.namespace,
    workflowExecution: { workflowId: run.id, runId },
    workflowTaskFinishEventId: task.eventId,
    requestId: randomUUID(),
  });
}

const GOING_BACK = {
  'a resume above a sub-agent': [racesBelow, (run: Run<boolean>) => run.resume()],
  'a resume from a node': [races, (run: Run<boolean>) => run.resume({ from: 'race' })],
  'a reset to the start': [races, (run: Run<boolean>) => resetToStart(app.client, run)],
  'a reset into the race': [races, resetToBeforeDeadline],
} as const;

describe.each(Object.entries(GOING_BACK))('after %s', (_how, [agent, goBack]) => {
  it.each(['after', 'inside', 'in sub-agents', 'alike'] as const)(
    'a race that pays %s ends as before',
    async (pays) => {
      const { run, ledger } = await failedBeforeWord((ledger) => app.client.start(agent, { ledger, pays }));
      await goBack(run);
      expect([await run.result(), readLedger(ledger)]).toEqual([false, ['on timeout']]);
      expect(await run.ledger()).toMatchObject([{ tool: 'book', status: 'done' }]);
      expect((await run.replay({ app: APP })).verdict).toBe('same');
    },
  );
});

describe('a race', () => {
  it('keeps its winner through a second resume', async () => {
    const { run, ledger } = await failedBeforeWord((ledger) => app.client.start(racesBelow, { ledger, pays: 'after' }));
    failing.add(ledger);
    await run.resume();
    await expect(run.result()).rejects.toThrow('Not yet.');
    failing.delete(ledger);
    await run.resume();
    expect([await run.result(), readLedger(ledger)]).toEqual([false, ['on timeout']]);
  });

  it('is open again if nothing was written in it or after it', async () => {
    const { run, ledger } = await failedBeforeWord((ledger) =>
      app.client.start(racesBelow, { ledger, pays: 'before' }),
    );
    down.add(ledger);
    await run.resume({ from: 'races' });
    expect([await run.result(), readLedger(ledger)]).toEqual([true, ['deposit']]);
  });

  it.each(['after', 'inside', 'in sub-agents'] as const)('that pays %s fails if its winner now does', async (pays) => {
    const { run, ledger } = await failedBeforeWord((ledger) => app.client.start(races, { ledger, pays }));
    down.add(ledger);
    await run.resume({ from: 'race' });
    await expect(run.result()).rejects.toThrow('Not yet.');
    expect(readLedger(ledger)).toEqual(['on timeout']);
  });

  it('keeps its winner if the run goes back to between the payment and the win', async () => {
    const { run, ledger } = await failedBeforeWord((ledger) => app.client.start(races, { ledger, pays: 'inside' }));
    await run.resume({ from: 'confirm' });
    expect([await run.result(), readLedger(ledger)]).toEqual([false, ['on timeout']]);
  });
});

describe('with two banks, of which the first was down,', () => {
  /** The second bank pays, and the run fails where `failsAt` says. Then the first bank comes up. */
  async function paidAtSecondBank(failsAt: Set<string>, start: (ledger: string) => Promise<Run<unknown>>) {
    const ledger = newLedger();
    failsAt.add(ledger);
    down.add(ledger);
    const run = await start(ledger);
    await expect(run.result()).rejects.toThrow('Not yet.');
    failsAt.delete(ledger);
    down.delete(ledger);
    return { run, ledger };
  }

  async function expectOnePayment(run: Run<unknown>, ledger: string) {
    expect([await run.result(), readLedger(ledger)]).toEqual(['paid', ['payment']]);
    expect((await run.ledger()).filter(({ outstanding }) => outstanding)).toEqual([]);
    expect((await run.replay({ app: APP })).verdict).toBe('same');
  }

  describe.each([
    ['after the race', failing],
    ['inside the race, with no winner', withoutReceipt],
  ])('a run that failed %s', (_where, failsAt) => {
    describe.each(['note', 'book', 'transfer'] as const)('pays once, if the first pays with %s', (firstBank) => {
      it.each([
        ['from its start', triesTwoBanks, 'begin'],
        ['from above a sub-agent', triesTwoBanksBelow, 'triesTwoBanks'],
      ])('%s', async (_how, agent, from) => {
        const { run, ledger } = await paidAtSecondBank(failsAt, (ledger) =>
          app.client.start(agent, { ledger, firstBank }),
        );
        await run.resume({ from });
        await expectOnePayment(run, ledger);
      });
    });

    it('pays once after a plain resume', async () => {
      const { run, ledger } = await paidAtSecondBank(failsAt, (ledger) =>
        app.client.start(triesTwoBanks, { ledger, firstBank: 'note' }),
      );
      await run.resume();
      await expectOnePayment(run, ledger);
    });

    it('pays once across continue-as-new', async () => {
      const { run, ledger } = await paidAtSecondBank(failsAt, (ledger) =>
        startRestless(app.client, triesTwoBanks.name, { ledger, firstBank: 'note' }),
      );
      await run.resume({ from: 'begin' });
      await expectOnePayment(run, ledger);
    });
  });

  it('the loser gives up the budget that the winner waits for', async () => {
    const { run, ledger } = await paidAtSecondBank(failing, (ledger) =>
      app.client.start(sharesBudget, { ledger, firstBank: 'note' }),
    );
    await run.resume({ from: 'pay' });
    await expectOnePayment(run, ledger);
  });

  it("a map's winner claims its payment at another place in the list", async () => {
    const { run, ledger } = await paidAtSecondBank(failing, (ledger) =>
      app.client.start(triesListedBanks, { ledger, firstBank: 'note' }),
    );
    await run.resume({ from: 'list' });
    await expectOnePayment(run, ledger);
  });

  it('a branch that had paid before it failed may finish, whatever the next one wrote', async () => {
    const { run, ledger } = await paidAtSecondBank(withoutReceipt, (ledger) =>
      app.client.start(writesAtBothBanks, { ledger, firstBank: 'book' }),
    );
    await run.resume();
    await run.result();
    expect(readLedger(ledger)).toMatchObject(['payment', { what: 'session' }]);
  });

  it('a win that no write rested on does not bind a later attempt', async () => {
    const ledger = newLedger();
    failing.add(ledger);
    const run = await app.client.start(triesTwoBanks, { ledger, firstBank: 'nothing' });
    await expect(run.result()).rejects.toThrow('Not yet.');
    failing.delete(ledger);
    down.add(ledger);
    withoutReceipt.add(ledger);
    await run.resume({ from: 'begin' });
    await expect(run.result()).rejects.toThrow('Not yet.');
    withoutReceipt.delete(ledger);
    await run.resume();
    await expectOnePayment(run, ledger);
  });

  it("the first may pay once a person has asked to repeat the second's write", async () => {
    const { run, ledger } = await paidAtSecondBank(withoutReceipt, (ledger) =>
      app.client.start(triesTwoBanks, { ledger, firstBank: 'transfer' }),
    );
    const booked = (await run.ledger()).find(({ tool }) => tool === 'book')!;
    await run.resume({ from: 'pay', repeat: [booked.id] });
    expect([await run.result(), readLedger(ledger)]).toEqual(['paid', ['payment', 'payment']]);
  });
});

it("keeps a wait's own timeout through a reset, if a write followed it", async () => {
  const { run, ledger } = await failedBeforeWord((ledger) => app.client.start(fallsBack, { ledger, on: 'event' }));
  await resetToStart(app.client, run);
  expect([await run.result(), readLedger(ledger)]).toEqual([false, ['on timeout']]);
});
