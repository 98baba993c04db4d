import { existsSync, readdirSync } from 'node:fs';
import type { Mermaid } from 'mermaid';
import type { Browser, Page } from 'playwright-core';
import {
  asMermaidDiagram,
  node,
  nodeDoNothing,
  parallel,
  parallelMap,
  strategy,
  type AnyNode,
  type Node,
} from 'polder';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { isAgent } from '../../src/graph/agent-definition.js';
import { launchChromium } from '../support/browser.js';
import { projectRoot } from '../support/folders.js';
import { sequence } from '../support/graphs.js';

declare const mermaid: Mermaid;

let browser: Browser;
let page: Page;
beforeAll(async () => {
  browser = await launchChromium();
  page = await browser.newPage({ offline: true });
  await page.addScriptTag({ path: `${projectRoot}node_modules/mermaid/dist/mermaid.min.js` });
});
afterAll(() => browser.close());

/** What a reader sees of a graph. */
function render(graph: AnyNode) {
  return page.evaluate(async (diagram) => {
    document.body.innerHTML = (await mermaid.render('drawn', diagram)).svg;
    const texts = (selector: string) =>
      [...document.querySelectorAll(selector)].map((found) => found.textContent).filter(Boolean);
    return {
      title: texts('.statediagramTitleText').join(),
      states: texts('.statediagram-state > text, .cluster-label'),
      edges: texts('.edgeLabel'),
      markup: [...document.querySelectorAll('a, b, img, image, [font-weight], [font-style]')].map(
        ({ tagName }) => tagName,
      ),
    };
  }, asMermaidDiagram(graph));
}

it('draws branches between a fork and a join, and a node once for each place that it has', async () => {
  const step = node('step', (text: string) => text);
  const fork = parallel('both', [step, sequence('inner', step)])
    .collect()
    .attempt();
  const graph = sequence('all', fork, parallelMap('each', step).firstSuccess());
  expect(asMermaidDiagram(graph).match(/<<(fork|join)>>/g)).toHaveLength(4);
  const { states, edges } = await render(graph);
  expect(states.sort()).toEqual(['both', 'each', 'inner', 'step', 'step', 'step']);
  expect(edges.sort()).toEqual(['collect', 'each item', 'firstSuccess']);
});

it('draws a lone node, and a graph that contains itself', async () => {
  const again: Node<number, number> = strategy('again', ({ nodeStart, nodeFinish, edge, chain }) => {
    const isDone = (left: number) => left === 0;
    edge(nodeStart).onCondition(isDone).forwardTo(nodeFinish);
    edge(nodeStart)
      .transformed((left) => left - 1)
      .forwardTo(again);
    chain(again, nodeFinish);
  });
  expect(await render(again)).toMatchObject({ states: ['again'], edges: ['onCondition(isDone)', 'transformed'] });
  expect((await render(nodeDoNothing('alone'))).states).toEqual(['alone']);
});

const NAMES = [
  ...[
    '查询天气',
    '生成建议',
    'a b',
    'a_b',
    'a-b',
    'say "hi"',
    "it's",
    '🙂',
    'state',
    'end',
    'note',
    'default',
    '[*]',
    'root',
  ],
  ...['a --> b', 'x: y; z', '{ } --', '%% note', '%%{init:{}}%%', 'turn direction LR', '<<fork>>', '#35; &amp;'],
  ...[
    '<b>bold</b>',
    '<img src=x>',
    '**bold** _it_ `code`',
    '__exit__',
    '1. first',
    '2) second',
    '- item',
    '# head',
    'a\\nb',
  ],
  ...[
    '[link](a.b)',
    'www.example.com',
    'fa:fa-car',
    'style a:#fff;',
    'classDef a fill:#f00;',
    '$$x^2$$',
    '$1 $&',
    'n > 3?',
    '> quote',
    'n > 3?',
    '> quote',
  ],
];

it('keeps any name distinct and as text, on states, subgraphs and edges', async () => {
  const graph = strategy<unknown, unknown>('all', ({ nodeStart, nodeFinish, edge, chain }) => {
    for (const name of NAMES) {
      const inner = sequence(name, nodeDoNothing(name));
      edge(nodeStart).label(name).forwardTo(inner);
      chain(inner, nodeFinish);
    }
  });
  const { states, edges, markup } = await render(graph);
  expect(edges.sort()).toEqual([...NAMES].sort());
  expect(states.sort()).toEqual([...NAMES, ...NAMES].sort());
  expect(markup).toEqual([]);
});

it.each([
  ['旅行 "顾问": <b>1</b>', '旅行 "顾问": ‹b›1‹/b›'],
  ['a\n---\nb', 'a --- b'],
  ['%%{init: {}}%% #1', '%%{init: {}}%% #1'],
  ['null', 'null'],
])('keeps the title %j as text', async (name, shown) => {
  expect((await render(sequence(name, nodeDoNothing()))).title).toBe(shown);
});

const examples = readdirSync(`${projectRoot}examples`).filter((name) =>
  existsSync(`${projectRoot}examples/${name}/agents.ts`),
);

it.each(examples)("gives diagrams of the example %s that Mermaid's parser accepts", async (example) => {
  const agents = Object.values(await import(`${projectRoot}examples/${example}/agents.ts`)).filter(isAgent);
  expect(agents).not.toEqual([]);
  for (const agent of agents) {
    const parsed = await page.evaluate((diagram) => mermaid.parse(diagram), asMermaidDiagram(agent.strategy));
    expect(parsed).toMatchObject({ diagramType: 'stateDiagram' });
  }
});
