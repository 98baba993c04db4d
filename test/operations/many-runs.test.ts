import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { AgentError } from '../../src/core/failure.js';
import { forEachRun } from '../../src/operations/many-runs.js';

const IDS = ['a', 'b', 'c', 'd', 'e'];

it('works on each run once, a few at a time, and goes on past a refusal', async () => {
  const [begun, progress]: [string[], string[]] = [[], []];
  let [underWay, most] = [0, 0];
  const outcomes = await forEachRun(
    [...IDS, 'a'],
    async (id) => {
      begun.push(id);
      most = Math.max(most, ++underWay);
      await nextTurn();
      underWay--;
      if (id === 'b') throw new AgentError('RunOpen', 'It is open.');
      if (id === 'c') throw new Error('A surprise');
      return id.toUpperCase();
    },
    { concurrency: 2, onProgress: (_outcome, { done, total }) => progress.push(`${done}/${total}`) },
  );
  expect(outcomes.map((one) => (one.ok ? one.value : one.error.code))).toEqual([
    'A',
    'RunOpen',
    'CommandFailed',
    'D',
    'E',
  ]);
  expect({ begun, most, progress }).toEqual({ begun: IDS, most: 2, progress: ['1/5', '2/5', '3/5', '4/5', '5/5'] });
});

it('finishes the runs under way when it is stopped, and begins no other', async () => {
  const stop = new AbortController();
  const options = { concurrency: 2, signal: stop.signal, onProgress: () => stop.abort() };
  const outcomes = await forEachRun(IDS, (id) => nextTurn(id), options);
  expect(outcomes.map(({ id }) => id)).toEqual(['a', 'b']);
});

it('does not try every run against a server that is gone', async () => {
  const work = () => Promise.reject(new AgentError('ServerUnavailable', 'It is gone.'));
  expect(await forEachRun(IDS, work, { concurrency: 1 })).toHaveLength(1);
});

it.each([0, 1.5, NaN])('refuses the concurrency %s', async (concurrency) => {
  await expect(forEachRun(IDS, nextTurn, { concurrency })).rejects.toMatchObject({ code: 'InvalidInput' });
});
