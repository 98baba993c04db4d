import { annotate, createStorageKey, describeGraph, node, replaceNodes, type AnyNode } from 'polder';
import { describe, expect, it } from 'vitest';
import { contractRows } from '../../src/cli/reports/contract-table.js';
import { agentDefinition } from '../../src/graph/agent-definition.js';
import { checkDataFlow } from '../../src/graph/data-flow/check.js';
import { structuralProblems } from '../../src/graph/validate.js';
import { agentOf, run, sequence } from '../teams/support.js';
import { translation } from './translation.js';

const english = createStorageKey<string>('english');
const dutch = createStorageKey<string>('dutch');
const write = node('write', (text: string, { storage }) => storage.set(english, text), { writes: [english] });
const read = node('read', (_: unknown, { storage }) => storage.getValue(dutch), { reads: [dutch] });
const definitionOf = (...nodes: AnyNode[]) => agentDefinition(agentOf(sequence('g', ...nodes)));

describe("an outsider's composite node", () => {
  const translate = translation('Dutch', english, dutch);

  it('passes the checks, and runs', async () => {
    expect(checkDataFlow(definitionOf(write, translate, read))).toEqual({ errors: [], warnings: [] });
    expect((await run(sequence('g', write, translate, read), 'dike', ['dijk'])).output).toBe('dijk');
  });

  it('has its own check reported before any run', () => {
    expect(structuralProblems(definitionOf(write, translation('', english, dutch)))).toEqual([
      { node: 'g/translate', message: 'It has no language. Name one, such as "Dutch".' },
    ]);
  });

  it('is one node in the data-flow check', () => {
    expect(checkDataFlow(definitionOf(translate, write)).errors).toEqual([
      { node: 'g/translate', message: expect.stringContaining('no value on the path nodeStart → translate.') },
    ]);
  });

  it('is one row of the contract table', () => {
    expect(contractRows(definitionOf(translate))).toMatchObject([
      { node: 'g/translate', declared: true, reads: ['english'], writes: ['dutch'] },
    ]);
  });

  it('keeps its problems when it is wrapped and annotated again', () => {
    const again = annotate(translation('', english, dutch).attempt(), { problems: ['Another.'] });
    expect(structuralProblems(definitionOf(again)).map(({ node }) => node)).toEqual(['g/translate', 'g/translate']);
  });

  it('is not entered by replaceNodes', () => {
    const other = node('other', () => 1);
    const graph = sequence('g', write.attempt(), translate);
    const replaced = replaceNodes(graph, ({ name }) => (['write', 'ask'].includes(name) ? other : undefined));
    expect(describeGraph(replaced).nodes.map(({ name }) => name)).toEqual(['g', 'other', 'translate', 'ask', 'store']);
  });
});
