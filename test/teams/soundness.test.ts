// Random graphs with full contracts, each run many times with random routes, failures and winners.
import fc from 'fast-check';
import {
  AgentError,
  agent,
  agentNode,
  createStorageKey,
  node,
  parallel,
  parallelMap,
  subgraph,
  team,
  TeamProtocols,
  withReducer,
  type Failure,
  type Node,
  type Result,
} from 'polder';
import { runInMemory, scriptedModel } from 'polder/testing';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { agentDefinition } from '../../src/graph/agent-definition.js';
import { checkDataFlow } from '../../src/graph/data-flow/check.js';
import { decide, sequence, speaker } from './support.js';

type Step = Node<unknown, unknown>;

const GRAPHS = 400;
const RUNS = 12;
const KEYS = ['a', 'b', 'c'].map((name) => createStorageKey<never>(name));

function randomGraph(seed: number) {
  const dice = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 1009 });
  let thrown = 0;
  const below = (count: number) => dice[thrown++ % dice.length]! % count;
  const chance = (percent: number) => below(100) < percent;
  const keys = (percent: number) => KEYS.filter(() => chance(percent));
  const seen = { missing: false };
  let named = 0;
  const name = () => `n${named++}`;

  function fail() {
    if (chance(12)) throw new AgentError('app.chance', 'Bad luck.');
  }

  function plain(): Step {
    const contract = { reads: keys(8), writes: keys(45), optionalWrites: keys(8), removes: keys(5) };
    return node(
      name(),
      (input: unknown, { storage }) => {
        if (contract.reads.some((key) => !storage.has(key))) seen.missing = true;
        for (const key of contract.reads) storage.getValue(key);
        fail();
        for (const key of contract.removes) if (chance(70)) storage.remove(key);
        for (const key of contract.optionalWrites) if (chance(50)) storage.set(key, 1 as never);
        fail();
        for (const key of contract.writes) storage.set(key, 1 as never);
        return input;
      },
      contract,
    );
  }

  function asking(): Step {
    const first = below(3);
    const outputKey = createStorageKey<string>(KEYS[first]!.name);
    const errorKey = chance(30) ? createStorageKey<Failure>(KEYS[(first + 1) % 3]!.name) : undefined;
    return agentNode(name(), {
      prompt: `Go ${keys(8)
        .map((key) => `#{${key.name}}`)
        .join()}`,
      outputKey,
      errorKey,
    });
  }

  /** A spine from start to finish, with jumps and error routes to anywhere. */
  function graph(depth: number): Step {
    const steps = Array.from({ length: 1 + below(3) }, () => ({ step: any(depth - 1), attempted: chance(30) }));
    const nodes = steps.map(({ step, attempted }) => (attempted ? step.attempt() : step));
    const jumps = steps.map(() => ({ to: below(nodes.length + 1), kind: below(4) }));
    const options = { locals: keys(4), rewindWhen: chance(5) ? () => chance(50) : undefined };
    return subgraph<unknown, unknown>(name(), options, ({ nodeStart, nodeFinish, edge }) => {
      edge(nodeStart).forwardTo(nodes[0]!);
      for (const [index, { to, kind }] of jumps.entries()) {
        const from = nodes[index] as Node<unknown, Result<unknown>>;
        const errorRoutes = [
          () => edge(from).onFailure(),
          () => edge(from).onFailure(() => chance(50)),
          () => edge(from).onSuccessful(() => chance(40)),
          () =>
            edge(from)
              .onFailure()
              .onCondition(() => chance(50)),
        ];
        const route = steps[index]!.attempted
          ? errorRoutes[kind]!()
          : kind < 2 && edge(from).onCondition(() => chance(35));
        if (route) route.forwardTo(nodes[to] ?? nodeFinish);
        edge(from).forwardTo(nodes[index + 1] ?? nodeFinish);
      }
    });
  }

  function fork(depth: number): Step {
    const mapping = chance(30);
    const branches = mapping ? parallelMap(name(), any(depth - 1)) : parallel(name(), [any(depth - 1), any(depth - 1)]);
    const keep = keys(50).map((key) => (chance(80) ? withReducer(key, (one) => one) : key));
    const merges = [
      () => branches.selectByMax(() => below(100)),
      () => branches.firstSuccess(),
      () => branches.collect({ keep }),
      () => branches.fold(0, (sum) => sum, { keep }),
    ];
    const merged = merges[below(4)]!() as Step;
    const items = node('items', () => Array.from({ length: below(3) }, () => 1), {});
    return mapping ? sequence(name(), items, merged) : merged;
  }

  function teamOfTwo(): Step {
    const protocol = chance(50) ? TeamProtocols.sequential() : TeamProtocols.hierarchical();
    return team(name(), { members: [asking(), asking()], prompt: 'Go', protocol });
  }

  function any(depth: number): Step {
    const kinds = [plain, plain, asking, ...(depth > 0 ? [graph, graph, fork, fork, teamOfTwo] : [])];
    return kinds[below(kinds.length)]!(depth);
  }

  const last = agentNode('last', { prompt: `#{${KEYS[below(3)]!.name}}` });
  const root = sequence('root', any(0), graph(3), last);
  const model = scriptedModel((request) => {
    fail();
    if (speaker(request) !== 'supervisor') return 'fine';
    const members = [...JSON.stringify(request.prompt[0]).matchAll(/- (n\d+)/g)];
    return decide(chance(50) ? 'finish' : 'assign', members[below(2)]![1]);
  });
  return { subject: agent({ name: 'random', input: z.any(), strategy: root }), model, seen };
}

/** Also where `attempt()` hides it. */
async function meetsMissingValue({ subject, model, seen }: ReturnType<typeof randomGraph>) {
  const watched = agent({ name: 'watched', input: z.any(), strategy: subject.strategy.attempt() as Step });
  for (let runs = 0; runs < RUNS && !seen.missing; runs++) {
    try {
      const { trace } = await runInMemory(watched, 0, { model });
      seen.missing ||= trace.some(({ error }) => error?.code === 'MissingStorageValue');
    } catch (error) {
      expect(error).toMatchObject({ code: 'MaxIterationsReached' });
    }
  }
  return seen.missing;
}

it('never lets a graph that passes meet MissingStorageValue', async () => {
  const tally = { passed: 0, refused: 0, confirmed: 0 };
  for (let seed = 1; seed <= GRAPHS; seed++) {
    const random = randomGraph(seed);
    const { errors, warnings } = checkDataFlow(agentDefinition(random.subject));
    const aboutReads = (found: typeof errors) => found.filter(({ message }) => !message.includes('no reducer'));
    if (aboutReads(errors).length > 0) {
      if (tally.refused === 60) continue;
      tally.refused++;
      if (await meetsMissingValue(random)) tally.confirmed++;
    } else if (aboutReads(warnings).length === 0) {
      tally.passed++;
      expect(await meetsMissingValue(random), `seed ${seed}`).toBe(false);
    }
  }
  // Neither refusing everything nor a run that notices nothing would pass.
  expect(tally.passed).toBeGreaterThan(GRAPHS / 8);
  expect(tally.confirmed).toBeGreaterThan(tally.refused / 2);
});
