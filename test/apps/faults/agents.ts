// Agents that could harm their worker, hang or overspend. Where an input is a file, it is the run's ledger.
import { workflowInfo } from '@temporalio/workflow';
import {
  agent,
  AgentError,
  createStorageKey,
  node,
  parallel,
  parallelMap,
  patched,
  saga,
  singleRunStrategy,
  strategy,
  subAgent,
  unwrap,
  user,
  type AgentOptions,
  type AnyNode,
  type Context,
  type Node,
} from 'polder';
import { z } from 'zod';
import { complain, credit, hold, look, pay, refund, wire } from './tools.js';
import { edited } from './version.js';

function line(name: string, ...steps: AnyNode[]) {
  return strategy<string, unknown>(name, ({ nodeStart, nodeFinish, chain }) => {
    (chain as (...nodes: unknown[]) => void)(nodeStart, ...steps, nodeFinish);
  });
}

function agentOf(name: string, steps: Node<string, unknown>, options: Partial<AgentOptions<string, string>> = {}) {
  return agent({ name, input: z.string(), model: 'openai/gpt-4o', maxIterations: 1_000, strategy: steps, ...options });
}

const fileOf = (ctx: Context) => ctx.agentInput as string;
const paying = node('pay', async (_: unknown, ctx) => unwrap(await ctx.callTool(pay, { file: fileOf(ctx) })));
const confirm = node('confirm', async (_: unknown, ctx) => unwrap(await ctx.askHuman({ question: 'Go on?' })));

async function say(text: string, { llm }: Context) {
  llm.appendPrompt(user(text));
  return (await llm.requestLLM()).text;
}

export const bystander = agentOf(
  'bystander',
  node('pay', async (file: string, ctx) => unwrap(await ctx.callTool(pay, { file, held: true }))),
);

// Nodes that compute for long.

const backtracks = () => !edited && /^(\w+\s?)*$/.test(`${'refund'.repeat(20)}!`);
const validate = node('validate', () => backtracks());

function busy(name: string, milliseconds: number) {
  return node(name, () => {
    const { now } = workflowInfo().unsafe;
    for (const end = now() + milliseconds; now() < end;);
    return name;
  });
}

export const stuckAtOnce = agentOf('stuckAtOnce', line('top', validate));
export const stuckInSaga = agentOf('stuckInSaga', saga(line('top', paying, validate)));
export const stuckAfterWire = agentOf(
  'stuckAfterWire',
  saga(
    line(
      'top',
      node('wire', (file: string, ctx) => ctx.callTool(wire, { file })),
      validate,
    ),
  ),
);
export const stuckInBranch = agentOf(
  'stuckInBranch',
  parallel('top', [
    node('read', async (text: string, ctx) => (await say(text, ctx)) && backtracks()),
    node('nap', (_: string, ctx) => ctx.sleep('1 day')),
  ]).firstSuccess(),
);
export const stuckForGood = agentOf(
  'stuckForGood',
  node('stubborn', async (file: string, ctx) => {
    await ctx.callTool(pay, { file }).catch(() => undefined);
    return backtracks();
  }),
);
export const stuckAfterLocal = agentOf(
  'stuckAfterLocal',
  saga(
    line(
      'top',
      node('hold', (file: string, ctx) => ctx.callTool(hold, { file })),
      validate,
    ),
  ),
);
export const stuckBesideCleanUp = agentOf(
  'stuckBesideCleanUp',
  parallel('top', [
    node('tidy', (_: string, ctx) => ctx.shielded((inner) => inner.sleep('12s')).then(() => true)),
    line('work', node('read', say), node('again', say), validate),
  ]).selectByIndex(() => 1),
);
export const slowBranches = agentOf(
  'slowBranches',
  line(
    'top',
    node('items', () => [...Array(16).keys()]),
    parallelMap('all', busy('each', 500), { concurrency: 16 }).selectByIndex(() => 0),
  ),
);
export const slowNodes = agentOf('slowNodes', line('top', busy('first', 1_300), busy('second', 4_000)));

// Promises that are rejected before they are awaited.

const askFor = async (ctx: Context) => unwrap(await ctx.askHuman({ question: 'Go on?' }));
const failAt = async (ctx: Context) => unwrap(await ctx.callTool(look, { fails: true }));

function sideBySide(first: (ctx: Context) => Promise<unknown>, second: typeof first) {
  return node('two', async (_: string, ctx) => {
    const [one, other] = [first(ctx), second(ctx)];
    return [await one, await other];
  });
}

export const twoQuestions = agentOf('twoQuestions', sideBySide(askFor, askFor));
export const hurriedQuestions = agentOf('hurriedQuestions', sideBySide(askFor, askFor), { timeout: '1s' });
export const failsEarly = agentOf('failsEarly', sideBySide(askFor, failAt));

// Text in every place where it can go.

const kept = createStorageKey<string>('kept');

export const failsWith = agentOf(
  'failsWith',
  node('fail', (text: string) => {
    throw text.length % 2 === 0 ? new AgentError(`app.${text}`, text) : new Error(text);
  }),
);

export const repeats = agentOf(
  'repeats',
  node('everywhere', async (text: string, ctx) => {
    const named = node(`named${text.replace(/[\0-\x7f]/g, '')}`, async (_: string, inner) => {
      await inner.sleep(1);
      return inner.callTool(complain, { text });
    });
    patched(`patch ${text}`);
    ctx.storage.set(kept, text);
    ctx.emit(text, { [text]: text });
    ctx.reply(text);
    const complaint = await ctx.run(named, text);
    const answer = unwrap(await ctx.askHuman({ question: text }));
    const message = unwrap(await ctx.nextMessage());
    const child = await ctx.run(subAgent(failsWith).attempt(), text);
    await say(`Say ${text}`, ctx);
    return { kept: ctx.storage.get(kept), answer, message, failed: [complaint.ok, child.ok] };
  }),
);

// Budgets.

const asking = node('ask', say);
export const researcher = agentOf('researcher', line('research', asking, node('again', say), confirm));
const race = parallel('race', [
  subAgent(researcher),
  node('late', (_: string, ctx) => ctx.nextMessage()),
]).firstSuccess();

export const racer = agentOf(
  'racer',
  node('tries', async (text: string, ctx) => {
    for (let tries = 0; tries < 5; tries++) await ctx.run(race, text);
  }),
  { budget: { modelCalls: 5 } },
);

const drafts = parallelMap('drafts', asking, { concurrency: 20 }).collect();
const twenty = node('twenty', (text: string) => Array.from({ length: 20 }, () => text));
export const drafter = agentOf('drafter', line('top', twenty, drafts), { budget: { tokens: edited ? 900 : 450 } });
export const asker = agentOf('asker', asking, { budget: { tokens: 10_000 } });
export const hastyAsker = agentOf(
  'hastyAsker',
  parallel('race', [asking, node('late', (_: string, ctx) => ctx.nextMessage())]).firstSuccess(),
  { budget: { tokens: 10_000 } },
);

// What a deploy adds.

export const fresh = edited ? agentOf('fresh', paying) : undefined;
export const biller = agentOf('biller', line('top', singleRunStrategy(), confirm), {
  tools: edited ? [look, refund, credit] : [look],
});

// Edits that change only sizes, and nodes that call nothing.

function fanOut(characters: number) {
  const long = node('long', (index: number, ctx) => say(`${index}`.repeat(characters), ctx));
  return line(
    'top',
    node('six', () => [1, 2, 3, 4, 5, 6]),
    parallelMap('all', long, { concurrency: 6 }).collect(),
    confirm,
  );
}

function emitting(events: number) {
  const emit = node('emit', (_: string, ctx) => {
    for (let count = 0; count < events; count++) ctx.emit('progress', 'x'.repeat(150_000));
  });
  return line('top', emit, paying, confirm);
}

export const grows = agentOf('grows', fanOut(edited ? 700_000 : 1));
export const shrinks = agentOf('shrinks', fanOut(edited ? 1 : 700_000));
export const emitsMore = agentOf('emitsMore', emitting(edited ? 20 : 0));
export const emitsLess = agentOf('emitsLess', emitting(edited ? 0 : 20));

const pure = (name: string) => node(name, () => name);
const afterWork = (...nodes: AnyNode[]) => line('top', busy('work', 1_600), ...nodes, paying, confirm);
export const renamesPure = agentOf('renamesPure', afterWork(pure(edited ? 'new' : 'old')));
export const addsPure = agentOf('addsPure', edited ? afterWork(pure('one'), pure('two')) : afterWork());
export const removesPure = agentOf(
  'removesPure',
  line('top', ...(edited ? [] : [pure('one'), busy('work', 1_600), pure('two')]), paying, confirm),
);

// Continuing as new.

const item = node('item', async (index: number, ctx) => {
  if (index === 0) await ctx.askHuman({ question: 'Go on?' });
  return ctx.callTool(pay, { file: fileOf(ctx) });
});
export const batch = agentOf(
  'batch',
  line(
    'top',
    node('twelve', () => [...Array(12).keys()]),
    parallelMap('items', item, { concurrency: 3 }).collect(),
    pure('done'),
  ),
);

export const reader = agentOf('reader', singleRunStrategy({ parallelTools: true }), { tools: [look] });
