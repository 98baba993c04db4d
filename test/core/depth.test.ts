import { agent, assistant, collectItems, createStorageKey, jsonItems, node, singleRunStrategy, tool } from 'polder';
import type { Context, StreamFrame } from 'polder';
import { runInMemory, scriptedModel } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { readInput } from '../../src/cli/arguments.js';
import { MAX_DEPTH, MAX_KEPT_DEPTH } from '../../src/core/depth.js';
import { validate } from '../../src/core/schema.js';
import { decodeValue, encodeValue } from '../../src/core/values.js';
import { checkSettlement } from '../../src/format/ledger.js';
import { importRun } from '../../src/record/history-file.js';
import { nested, nestedJson } from '../support/properties.js';

const refusal = (place: string, limit = MAX_DEPTH) => ({
  code: 'PayloadTooLarge',
  message: expect.stringMatching(`${place}.*nested more than ${limit} levels deep. Flatten it`),
});
const dig = tool({
  name: 'dig',
  description: 'Gives a nested value.',
  input: z.object({ depth: z.number() }),
  effect: 'read',
  execute: ({ depth }) => nested(depth),
});

function run(body: (input: unknown, ctx: Context) => unknown, input: unknown = 0, replies: string[] = []) {
  const subject = agent({ name: 'test', input: z.json(), tools: [dig], strategy: node('body', body) });
  return runInMemory(subject, input as never, { model: scriptedModel(replies) });
}

it('lets a value at the limit through a recursive schema, storage, a prompt and the output', async () => {
  const key = createStorageKey('kept', z.json());
  const { output } = await run(
    (input, { storage }) => (storage.set(key, input as never), storage.get(key)),
    nested(MAX_DEPTH),
  );
  expect(output).toEqual(nested(MAX_DEPTH));

  const model = scriptedModel([{ toolCalls: [{ name: 'dig', args: { depth: MAX_DEPTH } }] }, 'Done.']);
  const digger = agent({ name: 'digger', input: z.string(), tools: [dig], strategy: singleRunStrategy() });
  await runInMemory(digger, 'Dig.', { model, alwaysContinueAsNew: true });
  expect(model.requests[1]!.prompt.at(-1)).toMatchObject({ results: [{ result: { value: nested(MAX_DEPTH) } }] });
});

it('leaves a cycle to the schema, which may strip it', async () => {
  const row: Record<string, unknown> = { id: 1 };
  row.owner = { rows: [row] };
  expect(await validate(z.object({ id: z.number() }), row, 'InvalidOutput', 'It')).toEqual({
    ok: true,
    value: { id: 1 },
  });
});

describe.each([MAX_DEPTH + 1, 20_000])('a value of %i levels is refused by name', (depth) => {
  const deep = nested(depth);

  it('as an input', async () => {
    await expect(run(() => 0, deep)).rejects.toMatchObject(refusal("The agent's input"));
    await expect(readInput(nestedJson(depth), z.any())).rejects.toMatchObject(refusal('The input'));
  });

  it("as a tool's result", async () => {
    const { output } = await run((_, ctx) => ctx.callTool(dig, { depth }));
    expect(output).toMatchObject({ error: refusal('"dig" ran, but its result') });
  });

  it('as a structured reply, which the model may repair', async () => {
    const ask = (_: unknown, { llm }: Context) => llm.requestLLMStructured(z.json(), { repairs: 1 });
    const text = nestedJson(depth);
    expect((await run(ask, 0, [text, text])).output).toMatchObject({ error: refusal('The reply') });
    expect((await run(ask, 0, [text, '[1]'])).output).toMatchObject({ ok: true });
  });

  it('as a streamed item', async () => {
    async function* frames(): AsyncIterable<StreamFrame> {
      yield { type: 'textDelta', text: `[${nestedJson(depth)}, 2]` };
      yield { type: 'end', message: assistant('') };
    }
    await expect(collectItems(jsonItems(frames(), z.json()))).rejects.toMatchObject(refusal('The item'));
    expect(await collectItems(jsonItems(frames(), z.json(), { skipInvalid: true }))).toEqual([2]);
  });

  it('under a key that has a schema', async () => {
    const storing = run((_, { storage }) => storage.set(createStorageKey('kept', z.json()), deep as never));
    await expect(storing).rejects.toMatchObject({ ...refusal('key "kept"'), node: 'body' });
  });
});

describe.each([MAX_KEPT_DEPTH + 1, 20_000])('a value of %i levels is not kept', (depth) => {
  const deep = nested(depth);

  it('under any key, or as the output of a node', async () => {
    const storing = run((_, { storage }) => storage.set(createStorageKey('kept'), deep));
    await expect(storing).rejects.toMatchObject({ ...refusal('key "kept"', MAX_KEPT_DEPTH), node: 'body' });
    await expect(run(() => deep)).rejects.toMatchObject(refusal("The node's output", MAX_KEPT_DEPTH));
  });

  it('after it was read from a history, where a report can still show it', () => {
    const read = decodeValue(deep);
    expect(JSON.stringify(read)).toMatch(/^{"a":{"a":/);
    expect(() => encodeValue(read, 'It')).toThrow(/nested more than/);
  });

  it('from a settlement or a history file', async () => {
    expect(checkSettlement({ happened: true, result: deep })).toMatchObject({ error: refusal('The settlement') });
    await expect(importRun({ events: [deep] }, 'It')).rejects.toMatchObject({
      code: 'InvalidHistory',
      message: expect.stringContaining('nested more than 512 levels'),
    });
  });
});
