// All three protocols against a real llama.cpp server. Its validation, templates, grammars and streams are real.
import { node, responseFormat, tool, user, type Context, type ModelParams } from 'polder';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { z } from 'zod';
import { createGateway } from '../../src/models/create-gateway.js';
import { runNode } from '../support/graphs.js';
import { startLlama } from './llama-server.js';
import { ANSWER, CALL_TOKEN } from './tiny-model.js';

let llama: Awaited<ReturnType<typeof startLlama>>;
beforeAll(async () => void (llama = await startLlama()), 600_000);
afterAll(() => llama?.close());

const lookUp = (name: string) =>
  tool({
    name,
    description: 'Looks it up.',
    effect: 'read',
    input: z.object({ city: z.enum(['Delft']) }),
    execute: ({ city }) => `${name} of ${city}`,
  });
const [clock, weather] = [lookUp('clock'), lookUp('weather')];
const Rain = z.object({ rain: z.boolean() });

describe.each(['openai-chat', 'openai', 'anthropic'])('%s/', (prefix) => {
  async function run<Out>(body: (ctx: Context) => Promise<Out>, params: ModelParams = {}) {
    const warnings: string[] = [];
    const ask = node('ask', (_: null, ctx) => (ctx.llm.appendPrompt(user('Does it rain?')), body(ctx)));
    const { output, usage } = await runNode(ask, null, {
      model: createGateway({}, llama.env, (warning) => warnings.push(warning)),
      settings: {
        model: `${prefix}/tiny`,
        tools: [clock, weather],
        params: { temperature: 0, maxOutputTokens: 200, ...params },
      },
    });
    expect(warnings).toEqual([]);
    return { output, ...usage.total };
  }

  it('runs a tool, sends its result, and goes on for another turn', async () => {
    const { output, modelCalls } = await run(async ({ llm, executeTools }) => {
      const results = await executeTools((await llm.requestLLMOnlyCallingTools()).toolCalls);
      const answer = await llm.requestLLM();
      llm.appendPrompt(user('Sure?'));
      return [results.map(({ result }) => result), answer.text, (await llm.requestLLM()).text];
    });
    expect(output).toEqual([[{ ok: true, value: expect.stringMatching(/ of Delft$/) }], ANSWER, ANSWER]);
    expect(modelCalls).toBe(3);
  });

  it.each([clock, weather])('makes the call of $name that is forced, at the first request', async (forced) => {
    expect(await run(({ llm }) => llm.requestLLMForceOneTool(forced))).toMatchObject({
      output: { toolCalls: [{ name: forced.name, args: { city: 'Delft' } }] },
      modelCalls: 1,
    });
  });

  it('gives structured output, with the schema in the prompt that the model gets', async () => {
    const plain = await run(({ llm }) => llm.requestLLMWithoutTools());
    const structured = await run(({ llm }) => llm.requestLLMStructured(Rain));
    expect(structured.output).toEqual({ ok: true, value: { rain: true } });
    // A token is a character.
    expect(structured.inputTokens - plain.inputTokens).toBeGreaterThan('{"rain":{"type":"boolean"}}'.length);
  });

  it('holds the model to a schema where the server can, and otherwise ends after its repairs', async () => {
    const { output, modelCalls } = await run(async ({ llm }) => {
      return llm.parseStructured(await llm.requestLLMWithoutTools(), z.object({ wind: z.enum(['calm']) }));
    });
    const failure = { ok: false, error: { code: 'InvalidStructuredOutput' } };
    expect([output, modelCalls]).toMatchObject(
      prefix === 'openai-chat' ? [{ value: { wind: 'calm' } }, 2] : [failure, 3],
    );
  });

  if (prefix === 'openai-chat')
    it("keeps the server's grammar with zod's patterns and a large limit", async () => {
      const Report = z.object({
        day: z.iso.date(),
        code: z.string().regex(/^\d{3}$/),
        notes: z.array(z.object({ from: z.email(), text: z.string().max(5000) })).max(0),
      });
      const { output } = await run(({ llm }) => {
        llm.tools = [];
        return llm.requestLLM({ params: { responseFormat: responseFormat(Report), maxOutputTokens: 20 } });
      });
      expect(output.text).toMatch(/^\{\s*"day"/);
    });

  // Its Messages endpoint takes no bias, without which this model never chooses to call.
  if (prefix !== 'anthropic')
    it('leaves the model free to call a tool beside a schema', async () => {
      const providerOptions = { [prefix]: { logit_bias: [[CALL_TOKEN, 6]] } };
      const { output } = await run(({ llm }) => llm.requestLLM(), {
        providerOptions,
        responseFormat: responseFormat(Rain),
      });
      expect(output.toolCalls).toHaveLength(1);
    });

  it('says that a reply was cut off', async () => {
    const { output } = await run(({ llm }) => llm.requestLLMWithoutTools(), { maxOutputTokens: 1 });
    expect(output.truncated).toBe(true);
  });

  it('fails for good on an image that the model cannot take', async () => {
    const image = user('Look.', [{ type: 'image', mediaType: 'image/png', data: btoa('png') }]);
    const attempt = { attempt: 1, node: 'ask', signal: new AbortController().signal, onDelta: () => undefined };
    const request = { model: `${prefix}/tiny` as const, messages: [image], tools: [], params: {} };
    await expect(createGateway({}, llama.env).complete(request, attempt)).rejects.toMatchObject({
      retryable: false,
      message: expect.stringContaining('image input is not supported'),
    });
  });
});
