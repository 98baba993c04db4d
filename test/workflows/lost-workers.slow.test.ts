import { randomUUID } from 'node:crypto';
import { AgentClient } from 'polder/client';
import { expect, inject, it, onTestFinished } from 'vitest';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { readLedger } from '../support/ledger.js';
import { spawnWorker } from '../support/worker-process.js';
import { APP, callsTo, codesOf, newLedger, startRestless, waitingFor } from '../support/people.js';

it('does everything once, with the worker killed at each wait', { timeout: 240_000 }, async () => {
  const address = inject('temporalAddress');
  const taskQueue = randomUUID();
  const temporal = await connectClient(serverTarget(address));
  const client = new AgentClient({ client: temporal, taskQueue, workerTimeout: '2 minutes' });
  const startWorker = () => spawnWorker({ app: APP, address, taskQueue });
  let worker = await startWorker();
  onTestFinished(async () => void (await Promise.all([worker.kill(), temporal.connection.close()])));

  const nested = await Promise.all(
    ['depth0', 'depth1', 'depth3', 'delegates'].map(async (agent) => {
      const ledger = newLedger();
      return { ledger, run: await client.start(agent, ledger) };
    }),
  );
  const contestedLedger = newLedger();
  const contested = await startRestless(client, 'chat', callsTo(contestedLedger, ['refund', { amount: 100 }]));
  const [[approval]] = await Promise.all([contested, ...nested.map(({ run }) => run)].map((run) => waitingFor(run)));

  await worker.kill();
  // With no worker, what is pending comes from the history, and an answer says that it cannot be taken.
  const questions = await Promise.all(nested.map(({ run }) => waitingFor(run, 1, 'question')));
  const hasty = new AgentClient({ client: temporal, taskQueue, workerTimeout: 500 }).get(contested.id);
  await expect(hasty.approve('none')).rejects.toMatchObject({
    code: 'NoWorker',
    message: expect.stringContaining(taskQueue),
  });
  const fiveAnswers = codesOf([...'abcde'].map((by) => client.get(contested.id).approve(approval!.id, { by })));
  const answered = Promise.all(nested.map(({ run }, index) => run.answer(questions[index]![0]!.id, 100)));
  worker = await startWorker();
  await answered;
  expect(await fiveAnswers).toEqual([...Array(4).fill('AlreadyAnswered'), 'accepted']);
  for await (const event of contested.events()) if (event.type === 'listening') break;
  const approvals = await Promise.all(nested.map(({ run }) => waitingFor(run, 1, 'approval')));

  await worker.kill();
  worker = await startWorker();
  await Promise.all(nested.map(({ run }, index) => run.approve(approvals[index]![0]!.id)));
  for (const { run, ledger } of nested) {
    expect(await run.result()).toBe('paid 100');
    expect(readLedger(ledger)).toEqual(['email', 'refund 100']);
  }
  await expect(contested.approve(approval!.id)).rejects.toMatchObject({ code: 'AlreadyAnswered' });
  expect(readLedger(contestedLedger)).toEqual(['refund 100']);
});
