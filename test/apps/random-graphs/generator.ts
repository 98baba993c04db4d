// Graphs from text to text, made from a seed. What they do depends on their values, never on timing.
import {
  agent,
  AgentError,
  createStorageKey,
  node,
  nodeExecuteTools,
  nodeLLMCompressHistory,
  nodeLLMRequest,
  parallel,
  parallelMap,
  reActStrategy,
  singleRunStrategy,
  strategy,
  subgraph,
  subgraphWithRetrySimple,
  subgraphWithTask,
  withReducer,
  type Branches,
  type Node,
  type Scope,
} from 'polder';
import { z } from 'zod';
import { measure } from './tools.js';

type Step = Node<string, string>;

export function hash(text: string): number {
  let value = 2166136261;
  for (const character of text) value = Math.imul(value ^ character.codePointAt(0)!, 16777619);
  return (value ^ (value >>> 15)) >>> 0;
}

/** Short, and different if any part is. */
const digest = (...parts: unknown[]) => hash(JSON.stringify(parts)).toString(36);

const KEYS = ['a', 'b', 'c'].map((name) => createStorageKey<string>(name));
const keep = KEYS.map((key) => withReducer(key, (merged, next) => digest(merged, next)));
const laps = createStorageKey<number>('laps');

function inOrder(name: string, scope: Scope, steps: Step[]): Step {
  return subgraph(name, scope, ({ nodeStart, nodeFinish, chain }) =>
    (chain as (...linked: unknown[]) => void)(nodeStart, ...steps, nodeFinish),
  );
}

class Generator {
  private draws = 0;
  private names = 0;

  constructor(private readonly seed: number) {}

  private below(count: number): number {
    return hash(`${++this.draws} of seed ${this.seed}.`) % count;
  }

  private pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)]!;
  }

  private make(kinds: Record<string, (name: string) => Step>): Step {
    const [kind, build] = this.pick(Object.entries(kinds));
    return build(`${kind}${++this.names}`);
  }

  private leaf(): Step {
    const key = this.pick(KEYS);
    const count = this.below(4);
    return this.make({
      write: (name) => node(name, (text: string, { storage }) => (storage.set(key, digest(text, name)), text)),
      read: (name) => node(name, (text: string, { storage }) => digest(text, storage.get(key))),
      remove: (name) => node(name, (text: string, { storage }) => digest(text, storage.remove(key))),
      count: (name) =>
        node(name, (text: string, { state }) => (state(0).set(state(0).get() + 1), digest(text, state(0).get()))),
      trim: (name) => node(name, (text: string, { llm }) => (llm.leaveLastNMessages(count), text)),
      drop: (name) => node(name, (text: string, { llm }) => (llm.dropLastNMessages(count), text)),
      ask: (name) => nodeLLMRequest(name).transform((reply) => digest(reply.text)),
      // Its results are never appended.
      act: (name) =>
        nodeLLMRequest(name).transform(async ({ toolCalls }, { run }) =>
          digest(await run(nodeExecuteTools(), toolCalls.slice(0, 1))),
        ),
      compress: (name) => nodeLLMCompressHistory<string>(name),
      loop: (name) => singleRunStrategy({ name, parallelTools: count > 1 }),
      reAct: (name) => reActStrategy({ name }),
      task: (name) => subgraphWithTask(name, { task: (text: string) => text, assistantResponseRepeatMax: 50 }),
    });
  }

  private merged<In>(branches: Branches<In, string>): Node<In, string> {
    return this.pick([
      () => branches.selectByMax(hash),
      () => branches.selectByIndex((outputs) => hash(outputs.join()) % outputs.length),
      () => branches.fold('', (soFar, output) => digest(soFar, output), { keep }),
      () => branches.collect().transform((outputs) => digest(outputs)),
    ])();
  }

  steps(depth: number): Step[] {
    return Array.from({ length: 2 + this.below(2) }, () => this.step(depth));
  }

  private step(depth: number): Step {
    if (depth === 0 || this.below(4) === 0) return this.leaf();
    const inner = () => this.step(depth - 1);
    return this.make({
      scope: (name) =>
        inOrder(
          name,
          this.pick<Scope>([{}, { freshHistory: true }, { tools: [] }, { model: 'demo/other' }]),
          this.steps(depth - 1),
        ),
      branch: (name) => {
        const [even, odd] = [inner(), inner()];
        return strategy(name, ({ nodeStart, nodeFinish, edge, chain }) => {
          edge(nodeStart)
            .onCondition((text) => hash(text) % 2 === 0)
            .forwardTo(even);
          chain(nodeStart, odd, nodeFinish);
          chain(even, nodeFinish);
        });
      },
      cycle: (name) => {
        const body = inner().transform((text, { storage }) => (storage.set(laps, (storage.get(laps) ?? 0) + 1), text));
        return subgraph<string, string>(name, { locals: [laps] }, ({ nodeStart, nodeFinish, edge, chain }) => {
          chain(nodeStart, body);
          edge(body)
            .onCondition((_, { storage }) => storage.getValue(laps) < 2)
            .forwardTo(body);
          chain(body, nodeFinish);
        });
      },
      attempt: (name) => {
        const fail = node('fail', (text: string) =>
          hash(text) % 2 ? Promise.reject(new AgentError('app.Odd', text)) : text,
        );
        return inOrder(name, {}, [inner(), fail])
          .attempt()
          .transform((result) => digest(result));
      },
      retry: (name) =>
        subgraphWithRetrySimple(
          name,
          { maxRetries: 2, strict: false, condition: (text) => ({ successful: hash(text) % 3 === 0, feedback: text }) },
          inner(),
        ),
      fork: (name) => this.merged(parallel(name, this.steps(depth - 1))),
      forkMap: (name) => {
        const split = node('split', (text: string) => [1, 2, 3].map((index) => digest(text, index)));
        const map = this.merged(parallelMap('map', inner(), { concurrency: 1 + this.below(3) }));
        return strategy(name, ({ nodeStart, nodeFinish, chain }) => chain(nodeStart, split, map, nodeFinish));
      },
    });
  }
}

/** Its output has the final storage, which a server does not show otherwise. */
export function randomAgent(seed: number, depth: number) {
  return agent({
    name: `random${seed}`,
    input: z.string(),
    model: 'demo/random',
    systemPrompt: 'Be random.',
    tools: [measure],
    maxIterations: 5000,
    strategy: inOrder('root', {}, new Generator(seed).steps(depth)).transform((text, { storage }) => ({
      text,
      storage: storage.toSerializedMap(),
    })),
  });
}
