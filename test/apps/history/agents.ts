import {
  agent,
  createStorageKey,
  node,
  parallel,
  singleRunStrategy,
  strategy,
  subAgent,
  unwrap,
  user,
  type AgentOptions,
  type Context,
  type Node,
} from 'polder';
import { z } from 'zod';
import { audit } from './audit.js';
import { gatedPay, glance, look, page, pay, payIfSmall, waitFor } from './tools.js';
import { edited } from './version.js';

// Every node takes the ledger's path, and hands it on.
type Step = Node<string, string>;

const step = (name: string, work: (ledger: string, ctx: Context) => unknown): Step =>
  node(name, async (ledger: string, ctx) => (await work(ledger, ctx), ledger));

const call = (name: string, tool: typeof pay, label = name) =>
  step(name, async (ledger, ctx) => unwrap(await ctx.callTool(tool, { ledger, label })));

/** The tests' model writes the name to the ledger that the prompt names. */
const think = (name: string, words = '') =>
  step(name, (ledger, { llm }) => {
    llm.appendPrompt(user(`${ledger}\n${name}\n${words}`));
    return llm.requestLLM();
  });

const ask = (name: string) =>
  step(name, async (ledger, ctx) => {
    const label = unwrap(await ctx.askHuman({ question: 'Which?' }));
    await ctx.callTool(look, { ledger, label });
  });

const line = (name: string, ...steps: Step[]) =>
  strategy<string, string>(name, ({ nodeStart, nodeFinish, edge }) => {
    steps.forEach((one, index) => edge(steps[index - 1] ?? nodeStart).forwardTo(one));
    edge(steps.at(-1) ?? nodeStart).forwardTo(nodeFinish);
  });

const named = (name: string, steps: Step[], more: Partial<AgentOptions<string, string>> = {}) =>
  agent({ name, input: z.string(), model: 'demo/test', ...more, strategy: line(name, ...steps) });

const note = createStorageKey<string>('note');
const bug = step('bug', (_, { storage }) => {
  storage.set(note, 'reached');
  if (!edited) throw new TypeError('the node broke');
});
const work = line('work', call('pay', pay), think('think'), call('glance', glance), call('done', look));
const both = (sibling: Step) =>
  parallel('both', [line('other', call('gate', waitFor)), sibling]).selectByIndex(() => 0);

export const worker = named('worker', [work]);
export const siblings = named('siblings', [think('plan'), both(work), call('after', look)]);
export const delegating = named('delegating', [think('plan'), both(subAgent(worker)), call('after', look)]);
export const buggy = named('buggy', [think('think'), call('pay', pay), bug, call('after', look)]);
export const nested = named('nested', [think('plan'), subAgent(buggy)]);
export const hanging = named('hanging', [both(call('hang', pay))]);
export const paying = named('paying', [think('think'), call('pay', pay), call('after', look)]);
export const repriced = named('repriced', [
  both(line('work', call('pay', pay, edited ? 'pay 2' : 'pay 1'), call('done', look))),
]);
export const raised = named('raised', [call('pay', payIfSmall, edited ? 'large' : 'small')]);
export const regrouped = named('regrouped', [
  both(line(edited ? 'job' : 'work', call('pay', pay), call('done', look))),
]);
const payOther = step('other', (ledger, ctx) => edited && ctx.callTool(pay, { ledger, label: 'other' }));
export const postponed = named('postponed', [
  both(line('work', payOther, call(edited ? 'later' : 'pay', pay, 'pay'), call('done', look))),
]);
export const approving = named('approving', [both(line('work', call('pay', gatedPay), call('done', look)))]);
export const asking = named('asking', [think('think'), call('pay', pay), ask('ask')]);
export const waiting = named('waiting', [think('think'), call('gate', waitFor), call('after', look)]);
export const timed = named('timed', [think('think'), call('gate', waitFor)], { timeout: '3s' });
export const thrifty = named('thrifty', [think('one'), think('two'), think('three')], { budget: { modelCalls: 2 } });
export const thriftyParent = named('thriftyParent', [subAgent(thrifty)]);
export const looping = named('looping', [think('one'), think('two'), think('three')], { maxIterations: 3 });

const listen = step('listen', async (ledger, ctx) => {
  const heard: string[] = [];
  while (heard.at(-1) !== 'end') heard.push(unwrap(await ctx.nextMessage()));
  await ctx.callTool(look, { ledger, label: `heard ${heard.length}` });
});
export const listening = named('listening', [think('think'), listen, ask('ask')]);

export const reworded = named('reworded', [
  think('think', edited ? 'Be brief.' : 'Be kind.'),
  think('again'),
  call('look', look, edited ? 'new' : 'old'),
]);
export const rewired = named('rewired', [
  think('think'),
  edited ? call('pay', pay) : call('look', look),
  think('last'),
  bug,
]);
export const renamed = named('renamed', [think('think'), ask(edited ? 'confirm' : 'ask')]);
export const renamedBelow = named('renamedBelow', [subAgent(renamed)]);
export const rethought = named('rethought', [
  think('think'),
  edited ? call('look', look) : call('pay', pay),
  think('last'),
]);
export const dozing = named('dozing', [step(edited ? 'rest' : 'doze', (_, ctx) => ctx.sleep('1 day'))]);
export const guarded = named('guarded', [edited ? audit : step('audit', () => undefined), ask('ask')]);

export const reader = agent({
  name: 'reader',
  input: z.string(),
  model: 'demo/test',
  systemPrompt: 'Read the pages.',
  tools: [page],
  strategy: singleRunStrategy(),
});

export const hoarder = named('hoarder', [
  step('hoard', async (_, ctx) => {
    for (const fill of 'abcde') await ctx.callTool(page, { characters: 1_000_000, fill });
  }),
]);
