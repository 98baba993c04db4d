import { agent, createStorageKey, describeGraph, node, strategy, type Node } from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { FAULTY_SHAPES, SOUND_SHAPES } from '../../../bench/graph-shapes.js';
import { contractRows, contractTables } from '../../../src/cli/reports/contract-table.js';
import { agentDefinition } from '../../../src/graph/agent-definition.js';
import { checkDataFlow } from '../../../src/graph/data-flow/check.js';
import { writesWithoutUndo } from '../../../src/graph/saga-check.js';
import { structuralProblems } from '../../../src/graph/validate.js';
import { KEY_NAMES, randomGraph } from './random-graph.js';

const definitionOf = (strategy: Node<unknown, unknown>) =>
  agentDefinition(agent({ name: 'test', input: z.unknown(), strategy }));

/** The nodes with a finding about a key, each with whether it is an error somewhere. */
function findingsAbout(key: string, strategy: Node<unknown, unknown>) {
  const { errors, warnings } = checkDataFlow(definitionOf(strategy));
  const about = (found: typeof errors, kind: string) =>
    found.filter(({ message }) => message.includes(`"${key}"`)).map(({ node }) => [node.split('/').at(-1), kind]);
  const withoutHints = (found: typeof errors) =>
    found.map((problem) => ({ ...problem, message: problem.message.replace(/Did you mean "."/, '') }));
  return Object.fromEntries([...about(withoutHints(warnings), 'warning'), ...about(withoutHints(errors), 'error')]);
}

it('finds for each key what it finds in a graph that has only that key', () => {
  let findings = 0;
  for (let seed = 100; seed < 125; seed++) {
    const graph = randomGraph(seed);
    for (const key of KEY_NAMES) {
      const alone = findingsAbout(key, randomGraph(seed, key));
      expect(findingsAbout(key, graph), `seed ${seed}, key ${key}`).toEqual(alone);
      findings += Object.keys(alone).length;
    }
  }
  expect(findings).toBeGreaterThan(40);
});

describe('a large graph', () => {
  // At this size, the subgraph that is used twice at each level has 2^50 paths.
  it.each(Object.entries(SOUND_SHAPES))('passes as %s', (_name, shape) => {
    const subject = definitionOf(shape(150));
    expect(structuralProblems(subject)).toEqual([]);
    expect(checkDataFlow(subject)).toEqual({ errors: [], warnings: [] });
  });

  it.each(Object.entries(FAULTY_SHAPES))('has a short message for each key as %s', (_name, shape) => {
    const { errors, warnings } = checkDataFlow(definitionOf(shape(150)));
    const lengths = [...errors, ...warnings].map(({ message }) => message.length);
    expect(lengths.length).toBeGreaterThanOrEqual(75);
    expect(Math.max(...lengths)).toBeLessThan(500);
  });

  it('has one finding for a read inside many loops', () => {
    let inner = node('leaf', (input: unknown) => input, { reads: [createStorageKey('a')] });
    for (let level = 0; level < 50; level++) {
      const body = inner;
      inner = strategy(`loop${level}`, ({ nodeStart, nodeFinish, edge, chain }) => {
        edge(body)
          .onCondition(() => true)
          .forwardTo(body);
        chain(nodeStart, body, nodeFinish);
      });
    }
    expect(checkDataFlow(definitionOf(inner)).errors).toHaveLength(1);
  });

  it('may nest deeper than the stack', () => {
    const strategy = SOUND_SHAPES['nested subgraphs']!(4000);
    const subject = definitionOf(strategy);
    expect([...structuralProblems(subject), ...checkDataFlow(subject).errors, ...writesWithoutUndo(subject)]).toEqual(
      [],
    );
    expect(describeGraph(strategy).nodes).toHaveLength(4003);
  });

  it('has a contract table that one long row does not widen', () => {
    const table = contractTables({ test: contractRows(definitionOf(SOUND_SHAPES['a wide parallel']!(150))) });
    const long = table.split('\n').filter((line) => line.length > 100);
    expect(long).toEqual([expect.stringMatching(/^root\/last .* key0, .* key149 /)]);
  });
});
