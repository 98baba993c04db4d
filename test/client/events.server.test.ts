import { randomUUID } from 'node:crypto';
import { DefaultChatTransport, readUIMessageStream, type UIMessage } from 'ai';
import { toUIMessageStreamResponse, type RunEvent, type UIStreamOptions } from 'polder/client';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ModelError, type ModelGateway } from '../../src/models/gateway.js';
import { calls, chat, duet, narrates } from '../apps/people/agents.js';
import { replyTo } from '../apps/people/replies.js';
import { serve } from '../support/apps.js';
import {
  APP,
  callsTo,
  collect,
  gate,
  newLedger,
  ofType,
  PATIENCE,
  startRestless,
  textOf,
  waitingFor,
} from '../support/people.js';

/** A test's own model, by the text of the last message. */
const scripts = new Map<string, (write: (text: string) => void, attempt: number) => Promise<string>>();
const scripted = scriptedModel(replyTo);
const model: ModelGateway = {
  async complete(request, attempt) {
    const last = request.messages.at(-1)!;
    const script = last.role === 'user' && scripts.get(last.text);
    if (!script) return scripted.complete(request, attempt);
    const text = await script((text) => attempt.onDelta({ type: 'textDelta', text }), attempt.attempt);
    return { role: 'assistant', text, toolCalls: [] };
  },
};
let app: TestApp;
beforeAll(async () => void (app = await serve(APP, { model })));
afterAll(() => app.close());

/** Streams four chunks, fails, and succeeds with other text. It stops at a gate after each half. */
function falseStart() {
  const [input, fail, finish] = [randomUUID(), gate(), gate()];
  scripts.set(input, async (write, attempt) => {
    if (attempt === 1) {
      for (const chunk of ['A ', 'false ', 'first ', 'try']) write(chunk);
      await fail.opened;
      throw new ModelError('ModelFailed', 'The connection broke.', { retryable: true, retryAfterMs: 1 });
    }
    write('The real ');
    await finish.opened;
    write('answer 🙂');
    return 'The real answer 🙂';
  });
  return { input, fail, finish };
}

function watching(events: AsyncIterable<RunEvent>) {
  const seen: RunEvent[] = [];
  return { seen, all: collect(events, (event) => (seen.push(event), false)) };
}

const label = (event: RunEvent) => [event.type, 'phase' in event && event.phase, event.node].filter(Boolean).join(' ');

describe('events', () => {
  it('tell a run in order, the same through continue-as-new, and from any cursor', async () => {
    const input = callsTo(newLedger(), ['email']);
    const [steady, restless] = [await app.client.start(calls, input), await startRestless(app.client, 'calls', input)];
    const [live, late] = await Promise.all([
      collect(restless.events()),
      steady.result().then(() => collect(steady.events())),
    ]);

    expect(late.map(label)).toEqual([
      'node singleRun',
      'node singleRun/request',
      'model started singleRun/request',
      'model ended singleRun/request',
      'node singleRun/execute',
      'tool started singleRun/execute',
      'tool ended singleRun/execute',
      'node singleRun/sendResults',
      'model started singleRun/sendResults',
      'textDelta singleRun/sendResults',
      'model ended singleRun/sendResults',
      'end',
    ]);
    expect(live.map(label)).toEqual(late.map(label));
    expect(late.at(-1)).toMatchObject({ status: 'completed', output: 'sent' });
    for (const [index, { cursor }] of live.entries())
      expect((await collect(restless.events({ after: cursor }))).map(label)).toEqual(live.slice(index + 1).map(label));
  });

  it('end with exactly the final text for live, reconnecting and late watchers, and add nothing to the history', async () => {
    const { input, fail, finish } = falseStart();
    const run = await app.client.start(calls, input);
    const live = watching(run.events());
    await expect.poll(() => textOf(live.seen), PATIENCE).toBe('A false first try');
    const { historyLength } = await run.handle.describe();
    const early = [...live.seen];
    fail.open();
    await expect.poll(() => textOf(live.seen), PATIENCE).toBe('The real ');
    const rejoined = watching(run.events({ after: early.at(-1)!.cursor }));
    await expect.poll(() => textOf([...early, ...rejoined.seen]), PATIENCE).toBe('The real ');
    expect((await run.handle.describe()).historyLength).toBe(historyLength);
    finish.open();

    const all = await live.all;
    const texts = [textOf(all), textOf([...early, ...(await rejoined.all)]), textOf(await collect(run.events()))];
    for (const [index, { cursor }] of all.entries())
      texts.push(textOf([...all.slice(0, index + 1), ...(await collect(run.events({ after: cursor })))]));
    expect(new Set(texts)).toEqual(new Set(['The real answer 🙂']));
  });

  it('keep the text of parallel calls apart', async () => {
    const [input, finish] = [randomUUID(), gate()];
    for (const name of 'ab')
      scripts.set(`${input} ${name}`, async (write) => (write(`${name}1 `), await finish.opened, `${name}1 ${name}2`));
    const live = watching((await app.client.start(duet, input)).events());
    await expect.poll(() => ofType(live.seen, 'textDelta'), PATIENCE).toHaveLength(2);
    finish.open();
    const deltas = ofType(await live.all, 'textDelta');
    const texts = [...new Set(deltas.map(({ call }) => call))].map((id) =>
      textOf(deltas.filter(({ call }) => call === id)),
    );
    expect(texts.sort()).toEqual(['a1 a2', 'b1 b2']);
  });

  it('show local tools, and an emit during a call, once', async () => {
    const [input, finish] = [randomUUID(), gate()];
    scripts.set(input, () => finish.opened.then(() => 'done'));
    const run = await app.client.start(narrates, input);
    const live = watching(run.events());
    await expect.poll(() => ofType(live.seen, 'custom'), PATIENCE).toHaveLength(2);
    const { cursor } = live.seen.at(-1)!;
    finish.open();

    const all = await live.all;
    expect(ofType(all, 'custom')).toMatchObject([{ name: 'doubled' }, { name: 'during', data: new Date(5) }]);
    expect(all.findIndex((event) => event.type === 'model')).toBeLessThan(
      all.findLastIndex((event) => event.type === 'custom'),
    );
    expect(ofType(all, 'tool')).toMatchObject([
      { tool: 'double', args: { value: 2 } },
      { result: { ok: true, value: 4 } },
    ]);
    expect(ofType(await collect(run.events({ after: cursor })), 'custom')).toEqual([]);
  });

  it('stop at once when the loop is left or the signal aborts, and end with a cancel', async () => {
    const run = await app.client.start(chat, '');
    const { cursor } = (await collect(run.events(), ({ type }) => type === 'listening')).at(-1)!;
    const iterator = run.events({ after: cursor })[Symbol.asyncIterator]();
    const waiting = iterator.next();
    await iterator.return!();
    expect((await waiting).done).toBe(true);
    expect(await collect(run.events({ after: cursor, signal: AbortSignal.timeout(100) }))).toEqual([]);

    await run.cancel();
    expect(await collect(run.events({ after: cursor }))).toMatchObject([{ type: 'end', error: { code: 'Cancelled' } }]);
  });

  it("refuse an unknown run, a broken cursor and another run's", async () => {
    const [one, other] = [await app.client.start(calls, 'a'), await app.client.start(calls, 'b')];
    const { cursor } = (await collect(other.events()))[0]!;
    await expect(collect(app.client.get('no-such-run').events())).rejects.toMatchObject({ code: 'UnknownRun' });
    for (const after of ['', 'nonsense', 'bnVsbA', cursor])
      await expect(collect(one.events({ after }))).rejects.toMatchObject({ code: 'InvalidInput' });
  });
});

describe("the ai package's own client", () => {
  /** `message()` is what `useChat` would show by now. */
  async function useChat(text: string, options: UIStreamOptions = {}) {
    const { run, ...sent } = await app.client.send(chat, text, { id: randomUUID() });
    const transport = new DefaultChatTransport({
      fetch: async () => toUIMessageStreamResponse(run, { ...sent, ...options }),
    });
    const request = {
      chatId: run.id,
      messages: [],
      trigger: 'submit-message' as const,
      messageId: undefined,
      abortSignal: undefined,
    };
    const stream = await transport.sendMessages(request);
    let message: UIMessage | undefined;
    const read = async () => {
      for await (message of readUIMessageStream({ stream, terminateOnError: true }));
      await run.cancel();
      return message!.parts;
    };
    return { run, parts: read(), shown: () => JSON.stringify(message?.parts ?? []) };
  }

  it('reads a turn with an approval, a tool and a reply', async () => {
    const { run, parts, shown } = await useChat(callsTo(newLedger(), ['refund', { amount: 100 }]));
    await expect.poll(shown, PATIENCE).toContain('"state":"pending"');
    await run.approve((await waitingFor(run))[0]!.id);
    expect(await parts).toMatchObject([
      { type: 'data-polder-request', data: { kind: 'approval', state: 'approved' } },
      { type: 'tool-refund', state: 'output-available', input: { amount: 100 }, output: 'paid 100' },
      { type: 'text', text: 'paid 100', state: 'done' },
    ]);
  });

  it('gets the text of a failed attempt marked as void, or not at all', async () => {
    const { input, fail, finish } = falseStart();
    const [live, whole] = [await useChat(input), await useChat(input, { liveText: false })];
    await expect.poll(live.shown, PATIENCE).toContain('A false first try');
    fail.open();
    finish.open();
    const final = { type: 'text', text: 'The real answer 🙂', providerMetadata: undefined };
    expect(await live.parts).toMatchObject([{ providerMetadata: { polder: { void: true } } }, final]);
    expect(await whole.parts).toMatchObject([final]);
  });
});
