// Graphs to check and never to run: opaque code, locals, shared subgraphs, and graphs that contain themselves.
import fc from 'fast-check';
import {
  agentNode,
  createStorageKey,
  node,
  parallel,
  parallelMap,
  subgraph,
  type Failure,
  type Node,
  type Result,
} from 'polder';

type Step = Node<unknown, unknown>;

export const KEY_NAMES = ['a', 'b', 'c', 'd'];
const KEYS = KEY_NAMES.map((name) => createStorageKey<never>(name));

/** With `only`, the same graph without what it says of the other keys. */
export function randomGraph(seed: number, only?: string): Step {
  const dice = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 503 });
  let thrown = 0;
  const below = (count: number) => dice[thrown++ % dice.length]! % count;
  const chance = (percent: number) => below(100) < percent;
  const keys = (percent: number) => KEYS.filter(({ name }) => chance(percent) && name === (only ?? name));
  let named = 0;
  const name = () => `n${named++}`;
  const made: Step[] = [];
  const open: (() => Step)[] = [];
  const opaque = (value: unknown, _ctx: unknown) => Boolean(value);

  function plain(): Step {
    const contract = { reads: keys(20), writes: keys(35), optionalWrites: keys(8), removes: keys(8) };
    return node(name(), (input: unknown) => input, chance(6) ? undefined : contract);
  }

  function asking(): Step {
    const first = below(KEYS.length);
    const outputKey = createStorageKey<string>(KEY_NAMES[first]!);
    const errorKey = chance(30) ? createStorageKey<Failure>(KEY_NAMES[(first + 1) % KEYS.length]!) : undefined;
    const prompt = keys(15).map((key) => `#{${key.name}}`);
    return agentNode(name(), { prompt: `Go ${prompt.join()}`, outputKey, errorKey });
  }

  function graph(depth: number): Step {
    open.push(() => whole);
    const steps = Array.from({ length: 1 + below(4) }, () => ({ step: any(depth - 1), attempted: chance(30) }));
    const recursion = chance(12)
      ? { name: name(), graph: open[below(open.length)]!, at: below(steps.length) }
      : undefined;
    open.pop();
    const nodes = steps.map(({ step, attempted }) => (attempted ? step.attempt() : step));
    const jumps = steps.map(() => ({ to: below(nodes.length + 1), kind: below(6) }));
    const options = {
      locals: keys(5),
      rewindWhen: chance(5) ? () => true : undefined,
      onInterrupt: chance(5) ? () => 0 : undefined,
      onFailure: chance(5) ? opaque : undefined,
    };
    const whole = subgraph<unknown, unknown>(name(), options, ({ nodeStart, nodeFinish, edge }) => {
      edge(nodeStart).forwardTo(nodes[0]!);
      for (const [index, { to, kind }] of jumps.entries()) {
        const from = nodes[index] as Node<unknown, Result<unknown>>;
        const next = nodes[index + 1] ?? nodeFinish;
        const routes = [
          () => edge(from).onCondition(() => true),
          () => edge(from).onCondition(to % 2 ? opaque : () => true),
          () => edge(from).onFailure(),
          () => edge(from).onFailure(() => true),
          () => edge(from).onSuccessful(),
        ];
        if (kind < 2 || steps[index]!.attempted) routes[kind]?.().forwardTo(nodes[to] ?? nodeFinish);
        if (recursion?.at === index) {
          const again = parallel(recursion.name, [recursion.graph()]).firstSuccess();
          routes[0]!().forwardTo(again);
          edge(again).forwardTo(next);
        }
        edge(from).forwardTo(next);
      }
    });
    made.push(whole);
    return whole;
  }

  function fork(depth: number): Step {
    const branches = chance(30)
      ? parallelMap(name(), any(depth - 1))
      : parallel(name(), [any(depth - 1), any(depth - 1)]);
    const keep = keys(50);
    const merges = [
      () => branches.selectByMax(() => 0),
      () => branches.firstSuccess(),
      () => branches.collect({ keep }),
      () => branches.fold(0, (sum, _output, _ctx) => sum, { keep }),
    ];
    return merges[below(4)]!() as Step;
  }

  const reused = () => (made.length > 0 ? parallel(name(), [made[below(made.length)]!]).firstSuccess() : plain());

  function any(depth: number): Step {
    const kinds = [plain, plain, plain, asking, reused, ...(depth > 0 ? [graph, graph, graph, fork, fork] : [])];
    const step = kinds[below(kinds.length)]!(depth);
    return chance(6) ? step.transform(chance(50) ? opaque : (value) => value) : step;
  }

  return graph(3);
}
