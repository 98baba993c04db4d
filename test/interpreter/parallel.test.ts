import { createStorageKey, node, parallel, user } from 'polder';
import { scriptedModel } from 'polder/testing';
import { expect, it } from 'vitest';
import { runNode, sequence } from '../support/graphs.js';

const last = createStorageKey<string>('last');
const branch = (name: string, ms = 0) =>
  node(name, async (_: unknown, { llm, storage, sleep, emit }) => {
    await sleep(ms);
    storage.set(last, name);
    llm.appendPrompt(user(name));
    await llm.requestLLM();
    emit('ended', name);
    return name;
  });
const look = node('look', (output: unknown, { llm, storage }) => ({
  output,
  last: storage.get(last),
  messages: llm.prompt.length,
}));
const branches = [branch('slow', 1000), branch('quick'), branch('brisk')];
const run = (fork: Parameters<typeof sequence>[1]) =>
  runNode(sequence('g', fork, look), null, { model: scriptedModel(() => 'ok') });

it.each([
  ['selectBy', parallel('p', branches).selectBy(() => true), { output: 'slow', last: 'slow', messages: 2 }],
  [
    'selectByMax',
    parallel('p', branches).selectByMax((name) => name.length),
    { output: 'quick', last: 'quick', messages: 2 },
  ],
  [
    'selectByIndex',
    parallel('p', branches).selectByIndex((_, { storage }) => (storage.set(last, 'judge'), 2)),
    { output: 'brisk', last: 'brisk', messages: 2 },
  ],
  ['fold', parallel('p', branches).fold('', (all, name) => all + name[0]), { output: 'sqb', messages: 0 }],
  ['collect', parallel('p', branches).collect(), { output: ['slow', 'quick', 'brisk'], messages: 0 }],
])('%s keeps declaration order and the right context, and counts every branch', async (_, fork, expected) => {
  const { output, usage } = await run(fork);
  expect(output).toEqual(expected);
  expect(usage.total.modelCalls).toBe(3);
});

it.each([
  ['text', (name: string) => name, 'slow'],
  ['a date', (name: string) => new Date(name === 'slow' ? NaN : -name.charCodeAt(0)), 'brisk'],
  ['a bigint', (name: string) => 2n ** 64n + BigInt(name.length), 'quick'],
])('selectByMax takes %s as a score', async (_, score, output) => {
  expect((await run(parallel('p', branches).selectByMax(score))).output).toMatchObject({ output });
});

it.each([
  ['selectBy', parallel('p', branches).selectBy(() => false)],
  ['selectByMax', parallel('p', branches).selectByMax(() => NaN)],
  ['selectByIndex', parallel('p', branches).selectByIndex(() => 3)],
])('%s fails when it selects nothing', async (_, fork) => {
  await expect(run(fork)).rejects.toMatchObject({ code: 'NoBranchSelected', node: 'g/p' });
});

it('cancels the other branches when one fails', async () => {
  const failing = node('failing', (): string => {
    throw new Error('no');
  });
  const wait = node('wait', async (result: unknown, { sleep }) => (await sleep('1 hour'), result));
  const { output, emitted } = await runNode(
    sequence(
      'g',
      parallel('p', [branch('slow', 1000), failing])
        .collect()
        .attempt(),
      wait,
    ),
    null,
  );
  expect(output).toMatchObject({ ok: false, error: { code: 'NodeFailed', node: 'g/p/failing' } });
  expect(emitted).toEqual([]);
});

it("copies a fold's initial value each time", async () => {
  const gather = parallel('p', [node('one', () => 1)]).fold<number[]>([], (all, one) => (all.push(one), all));
  await runNode(gather, null);
  expect((await runNode(gather, null)).output).toEqual([1]);
});
