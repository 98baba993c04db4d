import {
  agent,
  agentNode,
  createStorageKey,
  node,
  nodeExecuteTools,
  parallel,
  parallelMap,
  singleRunStrategy,
  strategy,
  subgraph,
  team,
  TeamProtocols,
  withReducer,
  workflowTool,
  type Contract,
  type Edge,
  type Failure,
  type Node,
  type Result,
} from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { agentDefinition } from '../../src/graph/agent-definition.js';
import { checkDataFlow } from '../../src/graph/data-flow/check.js';
import { structuralProblems } from '../../src/graph/validate.js';
import { agentOf, sequence } from './support.js';

type Step = Node<unknown, unknown>;

const key = createStorageKey<string>('analysis.risk');
const failure = createStorageKey<Failure>('error.risk');

const step = (name: string, contract?: Contract): Step => node(name, (input: unknown) => input, contract);
const write = step('write', { writes: [key] });
const read = step('read', { reads: [key] });
const idle = step('idle', {});
const analyst = agentNode('analyst', { prompt: 'Go.', outputKey: key, errorKey: failure });
const readFailure = agentNode('readFailure', { prompt: '#{error.risk:message}' });
const reviewer = agentNode('reviewer', { prompt: '#{analysis.risk}' });
const both = <T>(one: Node<unknown, T>, other: Node<unknown, T>) => parallel('fork', [one, other]);
const jot = workflowTool({
  name: 'jot',
  description: 'Jots.',
  input: z.object({}),
  execute: (_, { storage }) => storage.set(key, ''),
});

function check(...steps: Node<never, unknown>[]) {
  const definition = agentDefinition(agentOf(sequence('main', ...steps)));
  expect(structuralProblems(definition)).toEqual([]);
  return checkDataFlow(definition);
}

/** `source`, then the target of the first route that matches. */
function routed<T>(source: Node<unknown, T>, ...routes: [(edge: Edge<T>) => Edge<unknown>, Step][]) {
  return strategy<unknown, unknown>('routed', ({ nodeStart, nodeFinish, edge }) => {
    edge(nodeStart).forwardTo(source);
    for (const [route, target] of routes) route(edge(source)).forwardTo(target);
    for (const target of new Set(routes.map(([, to]) => to))) edge(target).forwardTo(nodeFinish);
  });
}
const ok = (edge: Edge<Result<unknown>>) => edge.onSuccessful();
const failed = (edge: Edge<Result<unknown>>) => edge.onFailure();
const sometimes = <T>(edge: Edge<T>) => edge.onCondition((value) => value === 1);
const otherwise = <T>(edge: Edge<T>) => edge;

const looping = (first: Step, second: Step) =>
  strategy<unknown, unknown>('loop', ({ nodeStart, nodeFinish, edge, chain }) => {
    chain(nodeStart, first, second);
    sometimes(edge(second)).forwardTo(first);
    chain(second, nodeFinish);
  });

function recursive(base: Step, after: Step): Step {
  const self: Step = strategy('self', ({ nodeStart, nodeFinish, edge, chain }) => {
    sometimes(edge(nodeStart)).forwardTo(base);
    chain(base, nodeFinish);
    chain(nodeStart, self, after, nodeFinish);
  });
  return self;
}

const scoped = (options: Parameters<typeof subgraph>[1], inner: Step) =>
  subgraph<unknown, unknown>('scoped', options, ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, inner, nodeFinish),
  );

describe('the data-flow check', () => {
  it.each<[string, Node<never, unknown>[]]>([
    ['a write in a subgraph', [sequence('inner', write), read]],
    ['a write on both sides of a condition', [routed(idle, [sometimes, write], [otherwise, analyst]), read]],
    ['each key on its own outcome', [routed(analyst.attempt(), [ok, reviewer], [failed, readFailure])]],
    ['the edge after onFailure', [routed(analyst.attempt(), [failed, readFailure], [otherwise, reviewer])]],
    [
      'the edge after onSuccessful',
      [routed(analyst.attempt(), [(edge) => ok(edge).transformed(() => 1), reviewer], [otherwise, readFailure])],
    ],
    [
      'a failure that a later condition refuses',
      [routed(analyst.attempt(), [(edge) => sometimes(failed(edge)), idle], [ok, reviewer], [otherwise, readFailure])],
    ],
    [
      'a result that leaves a subgraph',
      [
        routed(
          sequence('inner', analyst.attempt()) as Node<unknown, Result<unknown>>,
          [ok, reviewer],
          [failed, readFailure],
        ),
      ],
    ],
    [
      'the failure key of the only node of an attempted subgraph',
      [routed(sequence('inner', analyst).attempt(), [failed, readFailure], [ok, read])],
    ],
    ['a fallback write', [routed(write.attempt(), [failed, analyst], [ok, idle]), read]],
    ['a loop that writes first', [looping(write, read)]],
    ['a write in every selected branch', [both(write, analyst).selectByMax(() => 1), read]],
    ['a kept write', [both(write, idle).collect({ keep: [key] }), read]],
    [
      'two kept writes with a reducer',
      [both(write, analyst).fold(0, (sum) => sum, { keep: [withReducer(key, (a, b) => a + b)] }), read],
    ],
    ['a removal that a fold drops', [write, both(step('remove', { removes: [key] }), idle).collect(), read]],
    [
      'a removal of a local key of the same name',
      [write, scoped({ locals: [key] }, step('remove', { removes: [key] })), read],
    ],
    ['a selected map', [parallelMap('map', write).selectByMax(() => 1), read]],
    ['a read after recursion', [recursive(write, read)]],
    ['an optional read', [step('peek', { optionalReads: [key] })]],
    ['a sequential team', [team('team', { members: [analyst, reviewer], protocol: TeamProtocols.sequential() }), read]],
    [
      "a team's output",
      [team('team', { members: [agentNode('a', { prompt: '#{input} #{agentInput:x}' })], outputKey: key }), read],
    ],
  ])('passes %s', (_, steps) => {
    expect(check(...steps)).toEqual({ errors: [], warnings: [] });
  });

  it.each<[string, Node<never, unknown>[], RegExp]>([
    ['a read before the write', [read, write], /nodeStart → read\. It is written by main\/write\./],
    [
      'a path around the write',
      [routed(idle, [sometimes, write], [otherwise, step('skip', {})]), read],
      /routed\/idle → routed\/skip → read/,
    ],
    ['a loop that reads first', [looping(read, write)], /nodeStart → loop\/read/],
    [
      'a loop that removes',
      [write, looping(read, step('remove', { removes: [key] }))],
      /loop\/remove → loop\/read\. "loop\/remove" may remove it/,
    ],
    [
      'an output after a failure',
      [write, analyst.attempt(), reviewer],
      /\(analyst fails\) → reviewer\. "analyst" removes its outputKey/,
    ],
    ['a failure key after success', [analyst, readFailure], /"analyst" removes it when it succeeds/],
    ['a write that may fail', [write.attempt(), read], /only if it succeeds/],
    [
      'a success that a test refuses',
      [routed(analyst.attempt(), [(edge) => edge.onSuccessful(() => false), idle], [otherwise, readFailure])],
      /"error.risk"/,
    ],
    ['an optional write', [step('maybe', { optionalWrites: [key] }), read], /only optionally/],
    [
      'a write that fold drops',
      [both(write, idle).fold(0, (sum) => sum), read],
      /the fold of "fork" drops that write\. Name the key in the fold's keep/,
    ],
    ['a dropped write of a node with no contract', [both(step('opaque'), idle).collect(), read], /drops that write/],
    [
      'a write of one selected branch',
      [both(write, idle).selectByIndex((_, { llm }) => llm.prompt.length), read],
      /may select the branch "idle", and only "write"/,
    ],
    ["a read of another branch's write", [both(write, read).collect({ keep: [key] })], /fork\/read/],
    [
      'a map that may be empty',
      [parallelMap('map', write).collect({ keep: [withReducer(key, (a) => a)] }), read],
      /empty list/,
    ],
    [
      'two kept writes',
      [both(write, analyst.attempt()).collect({ keep: [key] })],
      /"write" and "analyst" write it\. Keep withReducer/,
    ],
    ['a kept write of a map', [parallelMap('map', write).collect({ keep: [key] })], /no reducer/],
    ['a local key outside its graph', [scoped({ locals: [key] }, write), read], /local key/],
    ['recursion that never writes', [recursive(idle, read)], /self\/read/],
    [
      'a misspelt key',
      [analyst, agentNode('a', { instruction: '#{analysis.rsk}', prompt: 'Go.' })],
      /Did you mean "analysis.risk"\?/,
    ],
    [
      'a field after a dot',
      [analyst, agentNode('a', { prompt: '#{analysis.risk.level}' })],
      /write #\{analysis.risk:level\}/,
    ],
    ['a field of the input after a dot', [agentNode('a', { prompt: '#{input.id}' })], /write #\{input:id\}/],
    ['a tool that the model may not call', [agentNode('a', { prompt: 'Go.', tools: [jot] }), read], /a → read/],
    ['tools that cannot reach storage', [nodeExecuteTools(), read], /No node declares/],
    ['an expression', [agentNode('a', { prompt: '#{1 + 1}' })], /No node declares/],
    [
      'a missing key after functions that cannot see storage',
      [
        routed(
          idle.transform(() => 1),
          [(edge) => edge.transformed(() => 2), singleRunStrategy() as Step],
        ),
        read,
      ],
      /No node declares/,
    ],
    [
      'a member that a supervisor may run first',
      [team('team', { members: [analyst, reviewer] })],
      /team → team\/reviewer/,
    ],
  ])('refuses %s', (_, steps, message) => {
    const { errors, warnings } = check(...steps);
    expect(errors[0]?.message).toMatch(message);
    expect(warnings).toEqual([]);
  });

  it.each<[string, Node<never, unknown>[], RegExp]>([
    ['a node with no contract', [step('opaque'), read], /Only "opaque", which has no contract/],
    ['a kept write of such a node', [both(step('opaque'), idle).collect({ keep: [key] }), read], /fork\/opaque/],
    ['a transform', [idle.transform((_, { storage }) => storage.set(key, '')), read], /the transform of "idle"/],
    [
      'a transform with rest parameters',
      [idle.transform((...args) => args[1].storage.set(key, '')), read],
      /the transform/,
    ],
    [
      'an earlier edge',
      [routed(idle, [(edge) => edge.onCondition((_, { storage }) => !storage.has(key)), write], [otherwise, read])],
      /the function on the edge/,
    ],
    [
      'a fold',
      [both(idle, idle).fold(0, (sum, _, { storage }) => (storage.set(key, ''), sum)), read],
      /the fold of "fork"/,
    ],
    ["a subgraph's workflow tool", [scoped({ tools: [jot] }, nodeExecuteTools('execute') as Step), read], /execute/],
    [
      'a condition on a result',
      [routed(analyst.attempt(), [(edge) => edge.onCondition((result) => result.ok), read], [otherwise, idle])],
      /cannot tell which outcome/,
    ],
    [
      'a condition on a mapped result',
      [
        routed(
          analyst.attempt().transform((result) => +result.ok),
          [sometimes, read],
          [otherwise, idle],
        ),
      ],
      /cannot tell which outcome/,
    ],
    [
      'a selection among results',
      [both(analyst.attempt(), write.attempt()).selectBy((result) => result.ok), read],
      /selectBy/,
    ],
    [
      'a transform that might throw',
      [routed(analyst.transform((text) => text.trim()).attempt(), [failed, readFailure], [ok, read])],
      /only if the transform/,
    ],
    ['a rewind', [scoped({ rewindWhen: (output) => output === 1 }, write), read], /rewindWhen/],
    [
      'optional writes of a kept key',
      [both(write, step('maybe', { optionalWrites: [key] })).collect({ keep: [key] })],
      /may write it/,
    ],
    [
      'a custom protocol with no contract',
      [team('team', { members: [analyst, reviewer], protocol: { name: 'mine', next: () => ({ finish: true }) } })],
      /no contract/,
    ],
  ])('only warns where it depends on %s', (_, steps, message) => {
    const { errors, warnings } = check(...steps);
    expect(errors).toEqual([]);
    expect(warnings[0]?.message).toMatch(message);
  });

  it('names the agent node as the reader', () => {
    expect(check(sequence('inner', reviewer)).errors).toMatchObject([
      { node: 'main/inner/reviewer', message: expect.stringContaining('#{analysis.risk}') },
    ]);
  });

  it('warns of a field that a schema does not have', () => {
    const typed = agentNode('typed', {
      prompt: '#{agentInput:order.di}',
      output: z.object({ level: z.string() }),
      outputKey: createStorageKey('typed'),
    });
    const graph = sequence('main', typed, agentNode('next', { prompt: '#{typed:level} #{typed:levle}' }));
    const input = z.object({ order: z.object({ id: z.string() }) });
    const { warnings } = checkDataFlow(agentDefinition(agent({ name: 'a', input, strategy: graph })));
    expect(warnings.map(({ message }) => /Did you mean "(\w+)"/.exec(message)?.[1])).toEqual(['id', 'level']);
  });

  it('leaves a contract that lists no keys to the structural check', () => {
    const problems = structuralProblems(agentDefinition(agentOf(step('bad', { reads: ['name' as never] }))));
    expect(problems[0]?.message).toContain('"reads" of its contract is not a list of keys');
  });
});

it('counts a seeded key as written, until a node removes it', () => {
  const findings = (strategy: Step, seeded = [key]) =>
    checkDataFlow(agentDefinition(agent({ name: 'seeded', input: z.unknown(), seeded, strategy }))).errors.length;
  expect(findings(read)).toBe(0);
  expect(findings(read, [])).toBe(1);
  expect(findings(sequence('both', step('drop', { removes: [key] }), read))).toBe(1);
});
