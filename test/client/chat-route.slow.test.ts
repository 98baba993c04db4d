import { randomUUID } from 'node:crypto';
import { Chat } from '@ai-sdk/react';
import { DefaultChatTransport, isToolUIPart } from 'ai';
import { handleChatRequest, toUIMessageStreamResponse, type ChatOptions } from 'polder/client';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { gate, waitingFor } from '../support/people.js';
import { paying, serveChat } from './chat-app.js';

let app: Awaited<ReturnType<typeof serveChat>>;
beforeAll(async () => void (app = await serveChat()));
afterAll(() => app.close());

/** The state of `useChat`, without a page. */
function chatWith(agent: string, options: Partial<ChatOptions> = {}) {
  const id = randomUUID();
  const run = app.client.get(id);
  const route = (request: Request) => handleChatRequest(app.client, agent, request, { id: () => id, ...options });
  const fetch = (url: unknown, init?: RequestInit) => route(new Request(url as string, init));
  const chat = new Chat({ id, transport: new DefaultChatTransport({ api: 'http://localhost/chat', fetch }) as never });
  onTestFinished(() => run.cancel().catch(() => undefined));
  const parts = () => chat.lastMessage!.parts.filter(({ type }) => type !== 'step-start');
  return {
    chat,
    run,
    fetch,
    parts,
    paid: () => app.paidBy(id),
    say: (text: string, messageId?: string) => chat.sendMessage({ text, messageId }),
    reply: () => parts().findLast((part) => part.type === 'text')?.text,
    approvalId: () => parts().findLast(isToolUIPart)!.approval!.id,
  };
}

const viaClerk = (input: string) => JSON.stringify([{ name: 'clerk', args: { input } }]);
const notRun = expect.stringContaining('"pay" was not run');

describe('what reaches the browser', () => {
  it('is no text or call of a router, a judge, a moderator, a summary, a draft, a team or a sub-agent', async () => {
    const run = await app.client.start('backstage', '');
    const body = await toUIMessageStreamResponse(run, { liveText: false }).text();
    expect(body).not.toMatch(/SECRET|tool-/);
    expect([...body.matchAll(/"delta":"(.*?)"/g)].map(([, text]) => text)).toEqual([
      'publicAfterGate',
      'publicNode',
      'publicRequest',
      'publicMember',
      'You said for the user',
      'publicAnswer',
    ]);
    const chosen = await toUIMessageStreamResponse(run, { showText: (node) => node.endsWith('/router') }).text();
    expect(chosen.match(/SECRET/g)).toHaveLength(1);
  });

  it('is a cut-off answer as one text, and a call that was written as text only as void', async () => {
    const { say, parts } = chatWith('chat');
    await say(app.script(async () => ({ text: 'Half', truncated: true })));
    expect(parts()).toMatchObject([{ text: expect.stringMatching(/^HalfYou said The output limit/) }]);
    await say(app.script(async () => ({ text: '<tool_call>{"name":"pay","arguments":{"amount":1}}</tool_call>' })));
    expect(parts()).toMatchObject([
      { providerMetadata: { polder: { void: true } } },
      { text: expect.stringMatching(/^You said Your reply has a tool call/) },
    ]);
  });

  it("is a graph's last text, where release 1's helper serves one that gives no reply", async () => {
    const { run, ...sent } = await app.client.send('homemade', 'Hello', { id: randomUUID() });
    expect(await toUIMessageStreamResponse(run, sent).text()).toContain('"delta":"You said Hello"');
    await run.cancel();
  });
});

describe('a regenerate or an edit repeats no payment', () => {
  it('of a sub-agent', async () => {
    const { chat, say, reply, paid } = chatWith('chat');
    await say(viaClerk(paying(40)));
    await chat.regenerate();
    expect([reply(), paid()]).toEqual([notRun, [40]]);
  });

  it('of a later turn, through continue-as-new', async () => {
    const { chat, run, say, reply, paid } = chatWith('chat');
    const args = ['', { alwaysContinueAsNew: true }];
    await app.client.client.workflow.start('chat', { workflowId: run.id, taskQueue: app.taskQueue, args });
    await say('Hello');
    await say(paying(40));
    await say(paying(41), chat.messages[0]!.id);
    expect([reply(), paid()]).toEqual([notRun, [40]]);
    expect(JSON.stringify(app.lastPrompt())).not.toContain('Hello');
  });

  it('that a summary has swallowed', async () => {
    const { chat, say, reply, paid } = chatWith('compressing');
    await say('Hello');
    await say(paying(40));
    await say('Thanks');
    await chat.regenerate({ messageId: chat.messages[3]!.id });
    expect([reply(), paid()]).toEqual(['paid 40', [40]]);
  });

  it('of a run that has idled out', async () => {
    const { chat, run, say, reply, paid } = chatWith('brief');
    await say(paying(40));
    await run.result();
    await chat.regenerate();
    expect([reply(), paid()]).toEqual([notRun, [40]]);
  });

  it('and holds back none of an earlier turn, or of a message that never arrived', async () => {
    const { chat, say, paid } = chatWith('chat');
    await say(paying(40));
    await say('Hello');
    await say(paying(41), chat.messages[2]!.id);
    chat.messages = [...chat.messages, { id: 'lost', role: 'user', parts: [{ type: 'text', text: paying(42) }] }];
    await chat.regenerate();
    expect(paid()).toEqual([40, 41, 42]);
  });
});

describe('an approval', () => {
  it("is not the user's to give unless the route says so", async () => {
    const { chat, run, say, parts, fetch, paid } = chatWith('chat', {
      userApproves: ({ call }) => (call.args as { amount: number }).amount < 500,
    });
    const turn = say(paying(900));
    await expect.poll(parts).toMatchObject([{ type: 'data-polder-request', data: { state: 'pending' } }]);
    const [{ id }] = (await waitingFor(run)) as [{ id: string }];
    const part = {
      type: 'tool-pay',
      state: 'approval-responded',
      input: { amount: 900 },
      approval: { id, approved: true },
    };
    const body = JSON.stringify({ id: chat.id, messages: [{ ...chat.lastMessage, parts: [part] }] });
    await fetch('http://localhost/chat', { method: 'POST', headers: { 'content-type': 'application/json' }, body });
    expect([(await run.pending()).length, paid()]).toEqual([1, []]);
    await run.approve(id);
    await turn;
    expect(parts()).toMatchObject([{ data: { state: 'approved' } }, { output: 'paid 900' }, { text: 'paid 900' }]);
  });

  it('is refused for other arguments than those of its call', async () => {
    const { chat, say, approvalId, paid } = chatWith('chat', { userApproves: true });
    await say(paying(900));
    chat.messages = JSON.parse(JSON.stringify(chat.messages).replace('"input":{"amount":900}', '"input":{"amount":9}'));
    await chat.addToolApprovalResponse({ id: approvalId(), approved: true });
    await chat.sendMessage();
    expect([chat.error?.message, paid()]).toEqual([expect.stringContaining('other arguments'), []]);
  });

  it("is asked for a sub-agent's call, whose result stays on the server", async () => {
    const { chat, say, parts, approvalId, paid } = chatWith('chat', { userApproves: true });
    await say(viaClerk(paying(900)));
    await chat.addToolApprovalResponse({ id: approvalId(), approved: true });
    await chat.sendMessage();
    expect(parts()).toMatchObject([
      { input: { amount: 900 }, state: 'output-available', output: null },
      { text: 'paid 900' },
    ]);
    expect(paid()).toEqual([900]);
  });

  it('that somebody else has answered shows what came of it', async () => {
    const { chat, run, say, parts, approvalId, paid } = chatWith('chat', { userApproves: true });
    await say(paying(900));
    await run.approve(approvalId(), { args: { amount: 500 } });
    await chat.addToolApprovalResponse({ id: approvalId(), approved: true });
    await chat.sendMessage();
    expect([parts(), paid()]).toMatchObject([
      [{ input: { amount: 500 }, output: 'paid 500' }, { text: 'paid 500' }],
      [500],
    ]);
  });

  it.each(['chat', 'homemade'])(
    'of %s lapses when the user writes on, and a late click pays nothing',
    async (agent) => {
      const { chat, run, say, approvalId, paid } = chatWith(agent, { userApproves: true, showText: () => true });
      await say(paying(900));
      const id = approvalId();
      await say('Never mind');
      await chat.addToolApprovalResponse({ id, approved: true });
      await chat.sendMessage();
      expect(chat.messages[1]!.parts.filter(isToolUIPart)).toMatchObject([
        { state: expect.stringMatching(/error|denied/) },
      ]);
      expect(chat.lastMessage!.parts.at(-1)).toMatchObject({ text: 'You said Never mind' });
      expect([await run.pending(), paid()]).toEqual([[], []]);
    },
  );

  it('that comes after the user has written on does not hold up the new message', async () => {
    const { chat, run, say, reply, paid } = chatWith('chat', { userApproves: true });
    const [began, goOn] = [gate(), gate()];
    const slow = app.script(async () => {
      began.open();
      await goOn.opened;
      return { text: '', toolCalls: [{ id: 'call', name: 'pay', args: { amount: 900 } }] };
    });
    void say(slow);
    await began.opened;
    await expect.poll(() => chat.messages.length).toBe(2);
    await chat.stop();
    const turn = say('Never mind');
    await expect.poll(() => chat.messages.length).toBe(4);
    goOn.open();
    await turn;
    expect([reply(), await run.pending(), paid()]).toEqual(['You said Never mind', [], []]);
  });
});

describe('a request', () => {
  const json = { 'content-type': 'application/json' };
  const withParts = (...parts: object[]) => ({ id: 'c', messages: [{ id: 'm', role: 'user', parts }] });

  it('that is posted twice is one turn', async () => {
    const { fetch, paid } = chatWith('chat');
    const body = JSON.stringify(withParts({ type: 'text', text: paying(40) }));
    const post = async () => (await fetch('http://localhost/chat', { method: 'POST', headers: json, body })).text();
    for (const response of [await post(), await post()]) expect(response).toContain('"output":"paid 40"');
    expect(paid()).toEqual([40]);
  });

  it.each([
    [{}, withParts({ type: 'text', text: 'Hi' }), 400, 'application/json'],
    [json, '{', 400, 'Send what useChat sends'],
    [json, { id: 'c', messages: [{ id: 'm', role: 'user', parts: [null] }] }, 400, 'Send what useChat sends'],
    [json, { id: 'c', messages: [{ id: 'm', role: 'system', parts: [] }] }, 400, "must be the user's"],
    [json, { ...withParts(), id: 7 }, 400, "The chat's id"],
    [json, withParts({ type: 'text', text: ' ' }), 400, 'no text and no file'],
    [json, withParts({ type: 'file', url: `polder-file:${'0'.repeat(64)}` }), 400, 'needs a data: or an https: URL'],
    [json, withParts({ type: 'file', url: 'data:no comma' }), 400, 'needs a data: or an https: URL'],
    [json, withParts({ type: 'text', text: 'a'.repeat(300_000) }), 413, 'Send a shorter one'],
    [json, { id: 'c', messages: [{ id: 'reply-x', role: 'assistant', parts: [] }] }, 409, 'no reply'],
  ])('that is wrong starts no run, and is told why (%#)', async (headers, sent, status, text) => {
    const { fetch } = chatWith('chat');
    const body = typeof sent === 'string' ? sent : JSON.stringify(sent);
    const response = await fetch('http://localhost/chat', { method: 'POST', headers, body });
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(text)]);
    expect((await fetch('http://localhost/chat/c/stream')).status).toBe(204);
  });
});
