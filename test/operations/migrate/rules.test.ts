// What a plan makes of a recording, with no server.
import {
  agent,
  createStorageKey,
  node,
  parallelMap,
  saga,
  subAgent,
  tool,
  topic,
  unwrap,
  user,
  type Context,
  type Node,
} from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { Fitting } from '../../../src/app/fit/fit-recording.js';
import type { App } from '../../../src/app/load-app.js';
import { hashJson } from '../../../src/core/hash.js';
import { jsonSchemaOf } from '../../../src/core/schema.js';
import { hashArguments } from '../../../src/format/ledger.js';
import type { MigrationOrders, Recording, Step } from '../../../src/format/recording.js';
import type { AgentDefinition } from '../../../src/graph/agent-definition.js';
import { withModelView } from '../../../src/graph/tool.js';
import { rehearseInFull } from '../../../src/operations/migrate/plan.js';
import type { Segment } from '../../../src/record/segment.js';
import { agentOf, line } from '../../support/migrations.js';

const writing = (name: string, options: object = {}) =>
  tool({ name, description: '', input: z.unknown(), effect: 'once', execute: () => expect.unreachable(), ...options });
const [pay, notify, refund] = [writing('pay'), writing('notify'), writing('refund', { needsApproval: true })];
const appOf = (agent: AgentDefinition, ...tools: { name: string }[]) =>
  ({
    agents: new Map([['top', agent]]),
    tools: new Map([pay, ...tools].map((one) => [one.name, one])),
  }) as unknown as App;

const at = (name: string, time: number) => ({
  id: `top#1/${name}#1:1`,
  node: `top/${name}`,
  key: `${name} ${time}`,
  startedAt: time,
});
const ended = (time: number) => ({ end: { at: time + 1, order: time } });
const paid = (name: string, time: number, args: number): Step => ({
  ...{ kind: 'write', ...at(name, time), ...ended(time), tool: 'pay', args, hash: hashArguments(args) },
  ...{ outcome: 'done', result: { ok: true, value: 'paid' } },
});
const thought = (name: string, time: number, asked: string): Step => ({
  ...{ kind: 'model', ...at(name, time), ...ended(time), model: 'any/model', last: hashJson(user(asked)) },
  result: { ok: true, value: { role: 'assistant', text: `about ${asked}`, toolCalls: [] } },
});
const asked = (name: string, question: string, answer?: string): Step => ({
  ...{ kind: 'question', ...at(name, 5_000), request: { id: 'q@1', node: `top/${name}`, kind: 'question', question } },
  ...(answer && { decision: { action: 'answer', value: answer }, ...ended(5_000) }),
});
const toApprove = (name: string, args: number): Step => ({
  ...{ kind: 'approval', ...at(name, 5_000), opened: { at: 5_001, order: 0, needed: { ok: true, value: true } } },
  request: { id: 'a@1', node: `top/${name}`, kind: 'approval', call: { id: '', name: 'refund', args } },
});
const WAITS = asked('wait', 'Go on?');

function recordingOf(steps: Step[], rest: Partial<Recording> = {}): Recording {
  const empty = { entries: [], inbox: { messages: [], receipts: [] }, closedRequests: [], extension: {} };
  return {
    base: { workflowId: 'run', runId: 'base' },
    agent: 'top',
    input: 'order',
    ticks: [1_000, 9_000],
    steps,
    ...empty,
    ...rest,
  };
}

const doing = (name: string, work: (ctx: Context) => Promise<unknown>) =>
  node(name, async (input: string, ctx) => (await work(ctx), input));
const calling = (name: string, called: typeof pay, args: (ctx: Context) => unknown) =>
  doing(name, async (ctx) => unwrap(await ctx.callTool(called, args(ctx))));
const asking = (name: string, question = () => 'Go on?') =>
  doing(name, (ctx) => ctx.askHuman({ question: question() }));
const think = async ({ llm }: Context, text: string) => (llm.appendPrompt(user(text)), (await llm.requestLLM()).text);
const wait = asking('wait');

function plan(nodes: Node<string, string>[], steps: Step[], given: Partial<MigrationOrders> = {}, make?: () => never) {
  const orders = { allow: [], accept: [], exact: [], made: [], seed: 'seed', at: 20_000, ...given };
  const tip = { options: {}, firstRunId: 'scope', workflowId: 'run', agent: 'top' } as Segment;
  return rehearseInFull({ app: appOf(agentOf(line('top', nodes))), orders, make }, tip, recordingOf(steps));
}
const refusal = (node: string, words: string) => ({
  code: 'CodeChanged',
  node,
  message: expect.stringContaining(words),
});

describe('a recorded write', () => {
  const steps = [paid('pay', 1_000, 40), WAITS];

  it('is matched by its tool and arguments, at any node', async () => {
    expect(await plan([line('billing', [calling('charge', pay, () => 40)]), wait], steps)).toMatchObject({
      kept: [{ kind: 'write' }],
      standsAt: [{ kind: 'question', node: 'top/wait' }],
      partial: false,
    });
  });

  it('must be reached', async () => {
    await expect(plan([wait], steps)).rejects.toMatchObject(refusal('top/pay', 'does not come to that call'));
  });

  it('with other arguments is refused, also if the tool is allowed, until it is accepted as the same effect', async () => {
    const nodes = [calling('pay', pay, () => 41), wait];
    await expect(plan(nodes, steps, { allow: ['pay'] })).rejects.toMatchObject(refusal('top/pay', '--accept pay'));
    expect(await plan(nodes, steps, { accept: ['pay'] })).toMatchObject({ added: [], kept: [{ name: 'pay' }] });
  });

  it('gets the recorded clock, and not the recorded random numbers', async () => {
    const timed = [paid('pay', 1_000, 1_000), paid('again', 2_000, 1_001), WAITS];
    const nodes = [calling('pay', pay, (ctx) => ctx.now()), calling('again', pay, () => +new Date()), wait];
    expect(await plan(nodes, timed)).toMatchObject({ added: [] });
    await expect(plan([calling('pay', pay, Math.random), wait], steps)).rejects.toMatchObject(
      refusal('top/pay', 'random numbers'),
    );
    expect(Date.now()).toBeGreaterThan(1e12);
  });

  it('is not undone by a saga that fails only in the new code', async () => {
    const failing = doing('check', () => Promise.reject(new Error('No.')));
    const undoable = writing('pay', { undo: () => expect.unreachable() });
    const agent = agentOf(saga(line('top', [calling('pay', undoable, () => 40), failing, wait])));
    const orders = { allow: [], accept: [], exact: [], made: [], seed: '', at: 20_000 };
    const tip = { options: {}, firstRunId: 'scope', workflowId: 'run', agent: 'top' } as Segment;
    await expect(
      rehearseInFull({ app: appOf(agent, undoable), orders }, tip, recordingOf(steps)),
    ).rejects.toMatchObject(refusal('top', 'would fail in the new code, and undo pay'));
  });
});

describe('a new write before the position', () => {
  const nodes = [calling('tell', notify, () => 1), wait];

  it('needs --allow, and then the plan is only a guess', async () => {
    await expect(plan(nodes, [WAITS])).rejects.toMatchObject(refusal('top/tell', '--allow notify'));
    expect(await plan(nodes, [WAITS], { allow: ['notify'] })).toMatchObject({
      added: [{ kind: 'write', name: 'notify' }],
      standsAt: [{ node: 'top/wait' }],
      partial: true,
    });
  });

  it('does not hide a recorded write behind it that no longer fits, and may itself make a node fail', async () => {
    const steps = [paid('pay', 1_000, 40), WAITS];
    await expect(
      plan([nodes[0]!, calling('pay', pay, () => 41), wait], steps, { allow: ['notify'] }),
    ).rejects.toMatchObject(refusal('top/pay', '--accept pay'));
    const needsResult = doing('tell', async (ctx) => (unwrap(await ctx.callTool(notify, 1)) as string).trim());
    expect(await plan([needsResult, calling('pay', pay, () => 40), wait], steps, { allow: ['notify'] })).toMatchObject({
      partial: true,
      dropped: [],
    });
  });

  it('is refused, though allowed, if a sub-agent that is gone has called that tool', async () => {
    const entry = { id: 'e', tool: 'pay', effect: 'once', node: 'pay', visit: '', hash: '', status: 'done' } as const;
    const ran: Step = {
      ...{ kind: 'agent', ...at('payer', 1_000), ...ended(1_000), agent: 'payer', workflowId: 'run/payer' },
      ...{ scope: '', budget: {}, hash: '', ledger: { entries: [entry], complete: true } },
    };
    await expect(plan([calling('pay', pay, () => 40), wait], [ran, WAITS], { allow: ['pay'] })).rejects.toMatchObject(
      refusal('top/pay', 'the sub-agent payer at top/payer may have made that very call'),
    );
  });

  it('is refused where it may take the place of a recorded one', async () => {
    await expect(plan(nodes, [paid('pay', 1_000, 40), WAITS], { allow: ['notify'] })).rejects.toMatchObject(
      refusal('top/pay', 'does not come to that call'),
    );
  });

  it('is also a call whose approval is open, once the tool needs none', async () => {
    await expect(plan([calling('wait', writing('refund'), () => 7)], [toApprove('wait', 7)])).rejects.toMatchObject(
      refusal('top/wait', '--allow refund'),
    );
  });
});

it('a sub-agent that has ended gives its result only for the input that it had', async () => {
  const helper = agent({ name: 'helper', input: z.string(), strategy: wait });
  const helped: Step = {
    ...{ kind: 'agent', ...at('helper', 1_000), ...ended(1_000), agent: 'helper', workflowId: 'run/helper' },
    ...{ scope: 'helper', budget: {}, hash: hashArguments('order'), result: { ok: true, value: 'fine' } },
  };
  const nodes = [node('prefix', (order: string) => `new ${order}`), subAgent(helper), wait];
  expect(await plan(nodes.slice(1), [helped, WAITS])).toMatchObject({ added: [], dropped: [] });
  await expect(plan(nodes, [helped, WAITS])).rejects.toMatchObject(refusal('top/helper', '--accept helper'));
  expect(await plan(nodes, [helped, WAITS], { accept: ['helper'] })).toMatchObject({ added: [], dropped: [] });

  const lost: Step = { ...helped, result: { ok: false, error: { code: 'Cancelled', message: '' } } };
  const trying = doing('try', (ctx) => ctx.run(subAgent(helper), 'new').catch(() => undefined));
  const elsewhere = { ...lost, id: 'top#1/try#1/helper#1:1', node: 'top/try/helper' };
  expect(await plan([trying, wait], [elsewhere, WAITS])).toMatchObject({ added: [] });
});

describe('a request', () => {
  it('for approval passes to no other arguments', async () => {
    const nodes = [calling('wait', refund, () => 8)];
    await expect(plan(nodes, [toApprove('wait', 7)])).rejects.toMatchObject(refusal('top/wait', 'passes to no other'));
    expect(await plan(nodes, [toApprove('wait', 7)], { allow: ['refund'] })).toMatchObject({
      added: [{ kind: 'approval' }],
      dropped: [{ kind: 'approval' }],
    });
  });

  it('may be reworded while it is open, but not by chance, and not once it is answered', async () => {
    expect(await plan([asking('wait', () => 'Shall we?')], [WAITS])).toMatchObject({ added: [], dropped: [] });
    await expect(plan([asking('wait', () => `Is it ${Math.random()}?`)], [WAITS])).rejects.toMatchObject(
      refusal('top/wait', 'random'),
    );
    const nodes = [asking('first', () => 'Sure?'), wait];
    const steps = [asked('first', 'Go on?', 'yes'), WAITS];
    await expect(plan(nodes, steps)).rejects.toMatchObject(refusal('top/first', '--accept top/first'));
    expect(await plan(nodes, steps, { accept: ['first'] })).toMatchObject({ added: [] });
  });

  describe('that is open takes no new question before it', () => {
    const yes = async (ctx: Context, question: string) => unwrap(await ctx.askHuman({ question, answer: z.boolean() }));
    const open: Step = {
      ...WAITS,
      request: { id: 'q@1', node: 'top/wait', kind: 'question', question: 'Go on?', schema: jsonSchemaOf(z.boolean()) },
    } as Step;

    it.each<[string, (ctx: Context) => Promise<unknown>]>([
      ['straight before', async (ctx) => [await yes(ctx, 'Bonus?'), await yes(ctx, 'Go on?')]],
      ['with another', async (ctx) => [await yes(ctx, 'Bonus?'), await yes(ctx, 'Tip?'), await yes(ctx, 'Go on?')]],
      ['whose "no" leads to it', async (ctx) => (await yes(ctx, 'Bonus?')) || yes(ctx, 'Go on?')],
      [
        'whose answer pays',
        async (ctx) => [(await yes(ctx, 'Bonus?')) && (await ctx.callTool(pay, 5)), await yes(ctx, 'Go on?')],
      ],
    ])('%s', async (_, work) => {
      await expect(plan([doing('wait', work)], [open])).rejects.toMatchObject(refusal('top/wait', 'a node of its own'));
    });

    it('and finding that out calls no model, and ends where the node asks or pays for ever', async () => {
      const thinks = doing('wait', async (ctx) => [await yes(ctx, 'Shall we?'), await think(ctx, 'Why?')]);
      const nags = doing('wait', async (ctx) => {
        for (;;) await yes(ctx, 'Shall we?');
      });
      const paysOn = doing('wait', async (ctx) => {
        await yes(ctx, 'Shall we?');
        for (let batch = 0; ; batch++) await ctx.callTool(pay, batch);
      });
      for (const reworded of [thinks, nags, paysOn])
        expect(await plan([reworded], [open], {}, () => expect.unreachable())).toMatchObject({ added: [] });
    });
  });

  it('at a node that is gone is refused with the rename to declare, until that is accepted', async () => {
    await expect(plan([asking('hold')], [WAITS])).rejects.toMatchObject(
      refusal('top/wait', `If "hold" was called "wait", give it .renamedFrom('wait').`),
    );
    await expect(plan([line('end', [wait])], [WAITS])).rejects.toMatchObject(
      refusal('top/wait', `.renamedFrom('top/wait')`),
    );
    expect(await plan([asking('hold')], [WAITS], { accept: ['top/wait'] })).toMatchObject({
      dropped: [{ node: 'top/wait' }],
    });
  });
});

describe('a recorded reply', () => {
  it('stays with its call when another is added before it in the same node', async () => {
    const heard: string[] = [];
    const both = doing('think', async (ctx) => heard.splice(0, 2, await think(ctx, 'new'), await think(ctx, 'old')));
    const made = { result: { ok: true, value: { role: 'assistant', text: 'fresh', toolCalls: [] } } };
    await plan([both, wait], [thought('think', 1_000, 'old'), WAITS], {}, (() => Promise.resolve(made)) as never);
    expect(heard).toEqual(['fresh', 'about old']);
  });

  it('goes to its own item of a map, though the prompt has changed', async () => {
    const item = node('item', (text: string, ctx) => think(ctx, `Now: ${text}`));
    let heard: string[] = [];
    const mapping = doing(
      'each',
      async (ctx) => (heard = await ctx.run(parallelMap('all', item).collect(), ['a', 'b'])),
    );
    const steps = ['b', 'a'].map((text, index) => ({
      ...thought('each/all/item', 1_000 + index, text),
      id: `top#1/each#1/all#1/item[${1 - index}]#1:1`,
    }));
    await plan([mapping, wait], [...steps, WAITS]);
    expect(heard).toEqual(['about a', 'about b']);
  });
});

it('refuses to lose an event that the run has taken', async () => {
  const taken: Step = {
    kind: 'event',
    ...at('hear', 1_000),
    ...ended(1_000),
    address: { topic: 'paid', key: 'run' },
    event: { id: 'e', value: 1 },
  };
  await expect(plan([wait], [taken, WAITS])).rejects.toMatchObject(refusal('top/hear', 'It would be lost'));
  const picky = doing('hear', (ctx) => ctx.waitFor(topic('paid', z.string())));
  await expect(plan([picky, wait], [taken, WAITS])).rejects.toMatchObject(
    refusal('top/hear', 'take the recorded event'),
  );
});

it('refuses to drop a published event, which the code could publish again', async () => {
  const address = { topic: 'paid', key: 'run' };
  const told = {
    kind: 'publish',
    ...at('tell', 1_000),
    ...ended(1_000),
    address,
    event: { id: 'e', value: 1 },
  } as Step;
  await expect(plan([wait], [told, WAITS])).rejects.toMatchObject(refusal('top/tell', 'could be published again'));
});

it('takes a new sleep for over if it would have ended by the time of the plan', async () => {
  const steps = [paid('pay', 1_000, 40), WAITS];
  const after = (ms: number) => [doing('nap', (ctx) => ctx.sleep(ms)), calling('pay', pay, () => 40), wait];
  expect(await plan(after(15_000), steps)).toMatchObject({ standsAt: [{ kind: 'question' }] });
  await expect(plan(after(25_000), steps)).rejects.toMatchObject(refusal('top/pay', 'does not come to that call'));
});

describe('a result that its schema has transformed', () => {
  const output = z.object({ due: z.date().optional(), cents: z.string().transform(Number), unit: z.string() });
  async function fitted(value: object, more: object = {}, modelView?: never) {
    const migrateResult = () => ({ cents: '1', unit: 'new' });
    const app = appOf(agentOf(wait), withModelView(writing('pay', { output, migrateResult, ...more }), modelView));
    const step = { ...paid('pay', 1_000, 40), result: { ok: true, value } } as Step;
    return (await new Fitting(app).recording(recordingOf([step]))).steps[0];
  }

  const ofZod3 = z3.object({ cents: z3.string().transform(Number), unit: z3.string() });

  it.each([output, ofZod3])('is not migrated for that, but is if another part does not fit: %#', async (output) => {
    const value = { cents: 4000, unit: 'EUR' };
    expect(await fitted(value, { output })).toMatchObject({ result: { value } });
    expect(await fitted({ cents: 4000 }, { output })).toMatchObject({ result: { value: { cents: 1, unit: 'new' } } });
  });

  it('is left alone if it may be what a model was told', async () => {
    expect(await fitted({ text: 'Paid.' }, {}, {} as never)).toMatchObject({ result: { value: { text: 'Paid.' } } });
  });
});

describe('a value that its schema refuses', () => {
  const cents = z.object({ cents: z.number() });
  function fitted(migrate?: (old: number) => { cents: number }) {
    const seeded = [migrate ? createStorageKey('limit', cents, { migrate }) : createStorageKey('limit', cents)];
    return new Fitting(appOf(agentOf(wait, { seeded }))).recording(recordingOf([], { storage: { limit: 4 } }));
  }

  it('is given to its migration', async () => {
    expect((await fitted((euros) => ({ cents: euros * 100 }))).storage).toEqual({ limit: { cents: 400 } });
    const agent = agentOf(wait, { input: z.string().startsWith('#'), migrateInput: (old) => `#${old}` });
    expect((await new Fitting(appOf(agent)).recording(recordingOf([]))).input).toBe('#order');
  });

  it('refuses the run if there is none, if that throws, and if that gives an invalid value', async () => {
    await expect(fitted()).rejects.toThrow("Declare createStorageKey('limit', schema, { migrate }).");
    await expect(fitted(() => JSON.parse('{'))).rejects.toThrow('The migration of the stored value of "limit" threw');
    await expect(fitted((old) => old as never)).rejects.toThrow(
      'The schema refuses the migration of the stored value of "limit"',
    );
    const strict = appOf(agentOf(wait), writing('pay', { output: cents }));
    await expect(new Fitting(strict).recording(recordingOf([paid('pay', 1_000, 40)]))).rejects.toThrow(
      'Give pay a migrateResult.',
    );
  });
});
