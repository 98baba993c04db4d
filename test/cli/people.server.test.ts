import { randomUUID } from 'node:crypto';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { calls, depth0 } from '../apps/people/agents.js';
import { serve } from '../support/apps.js';
import { onSuiteServer, polder, startPolder } from '../support/cli.js';
import { readLedger } from '../support/ledger.js';
import { APP, callsTo, collect, newLedger, ofType, PATIENCE, waitingFor } from '../support/people.js';

let app: TestApp;
beforeAll(async () => void (app = await serve(APP)));
afterAll(() => app.close());

const command = (args: string[], stdin = '') =>
  polder([...args, '--app', APP], { env: onSuiteServer(app.taskQueue), stdin });

it('watch prints plain lines and the command that answers, and answer takes it once', async () => {
  const ledger = newLedger();
  const run = await app.client.start(depth0, ledger);
  const watching = startPolder(['watch', run.id, '--app', APP], { env: onSuiteServer(app.taskQueue) });
  const offered = () => [...watching.stderr().matchAll(/polder answer \S+ (\w{8})/g)].map(([, id]) => id!);
  await expect.poll(offered, PATIENCE).toHaveLength(1);
  expect(await command(['answer', run.id, offered()[0]!, '100'])).toMatchObject({ code: 0 });
  await expect.poll(offered, PATIENCE).toHaveLength(2);

  const approve = ['answer', run.id, offered()[1]!, '--approve', '--by', 'ana\x1b[2J'];
  expect(await command([...approve, '--args', JSON.stringify({ ledger, amount: 70 })])).toMatchObject({ code: 0 });
  const { code, stdout, stderr } = await watching.ended;
  expect([code, stdout, readLedger(ledger)]).toEqual([0, 'paid 70\n', ['email', 'refund 70']]);
  expect(stderr).toContain('→ level0/work\n');
  expect(stderr).toContain('approved with edits by ana\\u001b[2J');
  expect(await command(approve)).toMatchObject({ code: 1, stderr: expect.stringContaining('AlreadyAnswered') });
});

it('answer lists requests and wants one named, cancel ends the run, and watch --json tells of it', async () => {
  const run = await app.client.start(calls, callsTo(newLedger(), ['close']));
  const requests = await waitingFor(run);
  expect(JSON.parse((await command(['answer', run.id, '--json'])).stdout)).toEqual(requests);
  expect(await command(['answer', run.id, '--approve'])).toMatchObject({ code: 2 });
  expect(JSON.parse((await command(['cancel', run.id, '--json'])).stdout)).toEqual({ id: run.id, status: 'cancelled' });

  const { code, stdout } = await command(['watch', run.id, '--json']);
  const events = stdout.trim().split('\n');
  expect([code, ...events.slice(-2).map((line) => JSON.parse(line))]).toMatchObject([
    1,
    { type: 'answered', outcome: 'withdrawn' },
    { type: 'end', error: { code: 'Cancelled' } },
  ]);
});

it('chat takes a line a message, answers a question with the next, and leaves the run open', async () => {
  const id = randomUUID();
  const lines = ['hello', callsTo('', ['ask_user', { question: 'Which?' }]), 'the blue one'];
  const { code, stdout, stderr } = await command(['chat', 'chat', '--id', id], lines.join('\n'));
  expect([code, stdout]).toEqual([0, 'You said hello\nthe blue one\n']);
  expect(stderr).toContain(`polder chat chat --id ${id}`);
  await app.client.get(id).cancel();
  expect(ofType(await collect(app.client.get(id).events()), 'message')).toHaveLength(2);
});
