import { randomUUID } from 'node:crypto';
import { AgentError, type Message } from 'polder';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { pairCalls } from '../../src/prompt/pair-calls.js';
import { brief, chat, deaf, forgetful } from '../apps/people/agents.js';
import { replyTo } from '../apps/people/replies.js';
import { serve } from '../support/apps.js';
import { readLedger } from '../support/ledger.js';
import {
  APP,
  callsTo,
  collect,
  newLedger,
  ofType,
  PATIENCE,
  replyAfter,
  startRestless,
  waitingFor,
} from '../support/people.js';

const model = scriptedModel((request) => {
  const last = request.prompt.at(-1)!;
  if (last.role === 'tool' && last.results[0]!.name === 'email') throw new AgentError('ModelRefused', 'No.');
  return replyTo(request);
});
let app: TestApp;
beforeAll(async () => void (app = await serve(APP, { model })));
afterAll(() => app.close());

async function open(text: string, agent = chat) {
  const sent = await app.client.send(agent, text, { id: randomUUID() });
  onTestFinished(() => sent.run.cancel().catch(() => undefined));
  return sent;
}

const lastPrompt = () => model.requests.at(-1)!.prompt;
const outcomes = (prompt: readonly Message[]) =>
  prompt
    .flatMap((message) => (message.role === 'tool' ? message.results : []))
    .map(({ result }) => (result.ok ? result.value : result.error.code));

describe('a conversation', () => {
  it('starts with its first message, and takes a resend once', async () => {
    const options = { id: randomUUID(), messageId: 'm1' };
    const [first, again] = await Promise.all([1, 2].map(() => app.client.send(chat, 'hello', options)));
    expect(again!.cursor).toBe(first!.cursor);
    const { run } = first!;
    expect(await replyAfter(run, first!)).toBe('You said hello');
    expect(await replyAfter(run, await run.send('more'))).toBe('You said more');
    await run.cancel();
    expect(ofType(await collect(run.events()), 'message').map(({ text }) => text)).toEqual(['hello', 'more']);
  });

  it('keeps the order of messages, and its receipts, while it continues as new', async () => {
    const run = await startRestless(app.client, 'chat', '');
    const texts = ['one', 'two', 'three', 'four'];
    const receipts = [];
    for (const text of texts) receipts.push(await run.send(text, { id: text }));
    expect(await run.send('one', { id: 'one' })).toEqual(receipts[0]);
    expect(await replyAfter(run, receipts[3]!)).toBe('You said four');
    await run.cancel();

    const events = await collect(run.events());
    expect(ofType(events, 'reply').map(({ text }) => text)).toEqual(texts.map((text) => `You said ${text}`));
    expect(ofType(events, 'message').map(({ text }) => text)).toEqual(texts);
    expect(await run.send('one', { id: 'one' })).toEqual(receipts[0]);
  });

  it('ends when it is idle, and a resend then starts nothing', async () => {
    const options = { id: randomUUID(), messageId: 'm1' };
    const first = await app.client.send(brief, 'hello', options);
    expect(await first.run.result()).toBe('You said hello');
    const { runId } = await first.run.handle.describe();

    expect(await replyAfter(first.run, await app.client.send(brief, 'hello', options))).toBe('You said hello');
    expect((await first.run.handle.describe()).runId).toBe(runId);
    await expect(first.run.send('new')).rejects.toMatchObject({ code: 'RunClosed' });
    expect(await replyAfter(first.run, await app.client.send(brief, 'new', { id: options.id }))).toBe('You said new');
    expect((await collect(first.run.events({ after: first.cursor }))).at(-1)).toMatchObject({
      output: 'You said hello',
    });
  });

  it('refuses a flood, names what it leaves unread, and takes that in a new run', async () => {
    const { run } = await open('first', deaf);
    const [question] = await waitingFor(run);
    await expect(run.send('x'.repeat(5_000_000))).rejects.toMatchObject({ code: 'PayloadTooLarge' });
    await expect(run.send(42 as never)).rejects.toMatchObject({ code: 'InvalidInput' });
    for (const id of 'ab') await run.send('x'.repeat(190_000), { id });
    await expect(run.send('x'.repeat(190_000))).rejects.toMatchObject({
      code: 'InboxFull',
      message: expect.stringContaining('500 KB'),
    });
    await run.answer(question!.id, 'yes');

    expect(ofType(await collect(run.events()), 'unread')).toMatchObject([{ messageIds: ['a', 'b'] }]);
    expect(await replyAfter(run, await app.client.send(deaf, 'again', { id: run.id, messageId: 'a' }))).toBe(
      'Got again',
    );
  });

  it('takes 100 unread messages, and no more', async () => {
    const { run } = await open('first', deaf);
    await waitingFor(run);
    for (let batch = 0; batch < 10; batch++) await Promise.all(Array.from({ length: 10 }, () => run.send('hi')));
    await expect(run.send('hi')).rejects.toMatchObject({ code: 'InboxFull' });
  });

  it.each(['steady', 'restless'])('is interrupted mid-turn, and goes on with a valid transcript: %s', async (kind) => {
    const ledger = newLedger();
    const run = await (kind === 'steady' ? app.client.start(chat, '') : startRestless(app.client, 'chat', ''));
    const sent = await run.send(callsTo(ledger, ['refund', { amount: 5 }], ['slow'], ['close'], ['email']));
    await expect.poll(() => readLedger(ledger), PATIENCE).toEqual(['refund 5', 'slow']);
    const queued = await run.send('next');

    expect(await run.interrupt()).toBe(true);
    expect(await replyAfter(run, sent)).toBe('Stopped.');
    expect(await replyAfter(run, queued)).toBe('You said next');
    expect(pairCalls(lastPrompt())).toEqual(lastPrompt());
    expect(outcomes(lastPrompt())).toEqual(['paid 5', 'OutcomeUnknown', 'InvalidToolCall', 'InvalidToolCall']);
    expect([await run.pending(), readLedger(ledger)]).toEqual([[], ['refund 5', 'slow']]);
    expect(await run.interrupt()).toBe(false);
    await run.cancel();
  });

  it('outlives a failed turn, and remembers the call that ran in it', async () => {
    const sent = await open(callsTo(newLedger(), ['email']));
    expect(await replyAfter(sent.run, sent)).toMatch(/^Sorry/);
    expect(await replyAfter(sent.run, await sent.run.send('and now?'))).toBe('You said and now?');
    expect(lastPrompt().map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant', 'user']);
    expect(outcomes(lastPrompt())).toEqual(['sent']);
  });

  it('compresses its history between turns', async () => {
    const { run } = await open('one', forgetful);
    await run.send('two');
    await replyAfter(run, await run.send('three'));
    const asked = model.requests.findLast(({ node }) => node.endsWith('/request'))!;
    expect(asked.prompt).toMatchObject([{ text: 'one' }, { text: 'A summary.' }, { text: 'three' }]);
  });
});
