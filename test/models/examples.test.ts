import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from 'polder';
import { runInMemory } from 'polder/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { loadConfig } from '../../src/app/load-app.js';
import type { PolderConfig } from '../../src/config.js';
import { createGateway } from '../../src/models/create-gateway.js';
import type { ModelGateway } from '../../src/models/gateway.js';
import { askDemo } from '../../src/models/scripted-reply.js';
import type { AssistantMessage } from '../../src/prompt/messages.js';
import { projectRoot } from '../support/folders.js';
import { startStandIn } from '../support/stand-in.js';
import { DIALECTS } from './support.js';

const examples = readdirSync(join(projectRoot, 'examples')).filter((name) =>
  existsSync(join(projectRoot, 'examples', name, 'sample.json')),
);

describe.each(examples)('the example %s', (name) => {
  const dir = join(projectRoot, 'examples', name);
  const samples = JSON.parse(readFileSync(join(dir, 'sample.json'), 'utf8')) as { agent: string; input: unknown }[];
  let agents: Record<string, Agent<unknown, unknown>>;
  let config: PolderConfig;
  beforeAll(async () => {
    agents = await import(join(dir, 'agents.ts'));
    config = await loadConfig(dir);
  });

  // Some examples' tools take their time.
  it.concurrent.for(DIALECTS)('runs on %s with no request refused', async (model, { onTestFinished }) => {
    // The stand-in says what the example's demo would, and finds it by a ticket in the request.
    const canned: AssistantMessage[] = [];
    const { env, requests, close } = await startStandIn({
      reply({ body }) {
        const { text, toolCalls } = canned[body.ticket]!;
        return { text, toolCalls: [...toolCalls], reasoning: 'I think.' };
      },
    });
    onTestFinished(close);
    const gateway = createGateway({}, env);
    const overridden: ModelGateway = {
      async complete(request, attempt) {
        const ticket = canned.push(await askDemo(config.demo, request, { ...attempt, onDelta: () => undefined })) - 1;
        const params = { ...request.params, providerOptions: { [model.split('/')[0]!]: { ticket } } };
        const reply = await gateway.complete({ ...request, model, params }, attempt);
        return { ...reply, usage: { ...reply.usage!, cost: 0 } };
      },
    };
    const dependencies = await config.dependencies?.();
    for (const { agent, input } of samples)
      await runInMemory(agents[agent]!, input, { model: overridden, dependencies });
    expect(requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);
    expect(requests).toHaveLength(canned.length);
  });
});
