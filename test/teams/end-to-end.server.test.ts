import type { Agent } from 'polder';
import { runInMemory, scriptedModel, type ScriptedRequest, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import * as agents from '../apps/teams/agents.js';
import { serve } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { polder } from '../support/cli.js';
import { scenarios } from './scenarios.js';
import { playing, speaker, texts, type Parts } from './support.js';

let script = playing({});
const model = scriptedModel((request) => script(request));

let app: TestApp;
beforeAll(async () => void (app = await serve('test/apps/teams', { model })));
afterAll(() => app.close());

type Runner = (name: string, input: string) => Promise<unknown>;
const onServer: Runner = async (name, input) => (await app.client.start(name, input)).result();
const continuing: Runner = async (name, input) =>
  (
    await runInMemory((agents as Record<string, Agent<string, string>>)[name]!, input, {
      model,
      alwaysContinueAsNew: true,
    })
  ).output;

async function play(runner: Runner, name: string, parts: Parts) {
  script = playing(parts);
  const from = model.requests.length;
  const output = await runner(name, 'the task');
  const requests = model.requests.slice(from);
  const seenBy = (who: string) => texts(requests.findLast((request) => speaker(request) === who)!.prompt).join('\n');
  return { output, requests, seenBy };
}

const resultsIn = ({ prompt }: ScriptedRequest) =>
  prompt.flatMap((message) => (message.role === 'tool' ? message.results : []));

describe.each([
  ['on a real server', onServer],
  ['continuing as new at every node', continuing],
])('a team %s', (_, runner) => {
  it.each(Object.entries(scenarios))('works under %s, and every tool on offer is called', async (name, scenario) => {
    const { output, requests, seenBy } = await play(runner, name, scenario.parts);
    expect(requests.map((request) => speaker(request).split(':')[0]).join(' ')).toBe(scenario.speakers);
    expect(output).toBe(scenario.output);
    for (const [who, parts] of Object.entries(scenario.sees))
      for (const part of parts) expect(seenBy(who)).toContain(part);

    const calls = Object.values(scenario.parts)
      .flat()
      .flatMap((reply) => (typeof reply === 'object' ? reply.toolCalls! : []));
    expect(new Set(requests.flatMap(({ tools }) => tools.map((tool) => tool.name)))).toEqual(
      new Set(calls.map((made) => made.name)),
    );
    expect(requests.flatMap(resultsIn).filter(({ result }) => !result.ok)).toEqual([]);
  });
});

describe('the examples, on a real server', () => {
  it('shows the research only to a reader whose contract names it', async () => {
    const named = await play(onServer, 'research', { researcher: ['SECRET'], reviewer: ['reviewed'] });
    expect(named.output).toBe('reviewed');
    expect(named.seenBy('reviewer')).toContain('SECRET');
    const unnamed = await play(onServer, 'secondOpinion', { researcher: ['SECRET'], outsider: ['my own view'] });
    expect(unnamed.seenBy('outsider')).not.toContain('SECRET');
  });

  it('gives a client the trace', async () => {
    script = playing({ researcher: ['facts'], reviewer: ['reviewed'] });
    const run = await app.client.start('research', 'dikes');
    await run.result();
    expect((await run.status()).trace).toMatchObject([
      {
        agent: 'researcher',
        node: 'desk/researcher',
        team: 'desk',
        promptSource: 'Research this: #{agentInput}',
        result: 'facts',
        usage: { modelCalls: 1 },
      },
      { agent: 'reviewer', result: 'reviewed', durationMs: expect.any(Number) },
      { agent: 'desk', result: 'reviewed', usage: { modelCalls: 2 } },
    ]);
  });

  it('routes the risk graph by its output key and its failure key', async ({ onTestFinished }) => {
    const risk = await serve('examples/risk');
    onTestFinished(() => risk.close());
    const ask = async (question: string) => (await risk.client.start('risk', question)).result();
    expect(await ask('分析订单 SO-1001 的风险')).toMatch(/^Risk is high/);
    expect(await ask('And SO-404, #{analysis.risk}?')).toBe('Needs a manual review: TurnLimitReached');
  });
});

describe('an app with a mistake in its data flow', () => {
  const broken = () =>
    tempFolder({
      'agents.ts': `
        import { agent, agentNode, createStorageKey, team, TeamProtocols } from 'polder';
        import { z } from 'zod';
        const first = agentNode('first', { prompt: 'Line one\\n#{input}', outputKey: createStorageKey('research'), errorKey: createStorageKey('error.first') });
        const second = agentNode('second', { prompt: '#{reserch}' });
        export const typo = agent({ name: 'typo', input: z.string(), strategy: team('pair', { members: [first, second], protocol: TeamProtocols.sequential() }) });`,
    });

  it('gets no worker', async () => {
    await expect(serve(broken())).rejects.toMatchObject({
      code: 'InvalidGraph',
      message: expect.stringContaining('Did you mean "research"?'),
    });
  });

  it('fails polder check, which still prints the contracts', async () => {
    const { code, stdout, stderr } = await polder(['check', '--contracts', '--app', broken()]);
    expect(code).toBe(1);
    expect(stderr).toContain('InvalidGraph at pair/second');
    expect(stdout).toMatch(/^NODE +PROMPT SOURCE +READS +OUTPUT KEY +FAILURE KEY$/m);
    expect(stdout).toMatch(/^pair\/first +Line one #\{input\} +- +research +error\.first$/m);
  });
});

it('prints contracts as JSON', async () => {
  const { code, stdout } = await polder(['check', '--contracts', '--json', '--app', 'examples/risk']);
  const { contracts, warnings } = JSON.parse(stdout);
  expect([code, warnings]).toEqual([0, []]);
  expect(contracts.risk).toContainEqual(
    expect.objectContaining({
      node: 'risk_graph/risk_agent',
      promptSource: '#{input.question}',
      reads: ['input.question'],
      outputKey: 'analysis.risk',
      errorKey: 'error.risk',
    }),
  );
});
