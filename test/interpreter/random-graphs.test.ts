import type { ModelId } from 'polder';
import { runInMemory } from 'polder/testing';
import { expect, it, onTestFinished } from 'vitest';
import { createGateway } from '../../src/models/create-gateway.js';
import { randomAgent } from '../apps/random-graphs/generator.js';
import { startStandIn } from '../support/stand-in.js';
import { inMemory, reply } from './random-graphs.js';

it('random graphs do the same when they continue as new wherever they can', async () => {
  const kinds = new Set<string>();
  for (let seed = 100; seed < 180; seed++) {
    const agent = randomAgent(seed, 3);
    const plain = await inMemory(agent);
    expect(await inMemory(agent, true), `seed ${seed}`).toEqual(plain);
    for (const node of plain.path.all) kinds.add(/([a-zA-Z]+)\d+$/.exec(node)?.[1] ?? '');
  }
  expect([...kinds]).toEqual(
    expect.arrayContaining(['scope', 'branch', 'cycle', 'attempt', 'retry', 'fork', 'forkMap', 'task']),
  );
});

it.each<ModelId>(['openai/gpt-5', 'anthropic/claude-opus-5-5', 'deepseek/deepseek-flash', 'gemini/gemini-3-pro'])(
  'random graphs send nothing that the stand-in for %s refuses',
  async (model) => {
    const provider = await startStandIn({ reply });
    onTestFinished(() => provider.close());
    const gateway = createGateway({}, provider.env);
    const complete: typeof gateway.complete = (request, attempt) => gateway.complete({ ...request, model }, attempt);
    for (let seed = 300; seed < 312; seed++) await runInMemory(randomAgent(seed, 2), 'go', { model: { complete } });
    expect(provider.requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);
    expect(provider.requests.length).toBeGreaterThan(50);
  },
);
