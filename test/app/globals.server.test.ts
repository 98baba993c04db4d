import { join } from 'node:path';
import type { Agent } from 'polder';
import { runInMemory } from 'polder/testing';
import { expect, test } from 'vitest';
import { createImporter } from '../../src/app/source/import-modules.js';
import { serveForTest } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { HEAD } from './sources.js';

const AGENTS = `${HEAD}
  import { keep } from './tools.js';
  function cloning() {
    class Account { balance = 1; }
    const value = { at: new Date(5), byId: new Map([[1, new Set([2n])]]), bytes: Uint8Array.of(7), account: new Account(), gone: undefined };
    const copy = structuredClone(Object.assign(value, { self: value }));
    let refusal;
    try { structuredClone({ run() {} }); } catch (error) { refusal = error.name; }
    return [copy.self === copy, copy.byId !== value.byId, copy.at instanceof Date, copy.byId.get(1).has(2n), copy.bytes[0],
      copy.account instanceof Account, copy.account.balance, 'gone' in copy, refusal];
  }
  export const globals = agent({ name: 'globals', input: z.string(), strategy: node('use', async (_, ctx) => {
    const ids = [crypto.randomUUID(), globalThis.crypto.randomUUID()];
    await ctx.callTool(keep, { ids });
    return { ids, cloned: cloning(), words: [...crypto.getRandomValues(new Uint32Array(2))] };
  }) });`;
const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;

interface Output {
  ids: string[];
  cloned: unknown[];
  words: number[];
}

test('structuredClone and crypto work in a node as in memory, and a replay gets the same ids', async () => {
  const dir = tempFolder({
    'agents.ts': AGENTS,
    'tools.ts': `${HEAD}export const keep = tool({ name: 'keep', description: '', input: z.object({ ids: z.array(z.string()) }), effect: 'read', execute: ({ ids }) => void globalThis.keptIds.push(ids) });`,
  });
  const keptIds: string[][] = [];
  Object.assign(globalThis, { keptIds });
  // With no cache, the task after the call starts with a replay.
  const { client } = await serveForTest(dir, { worker: { maxCachedWorkflows: 0 } });
  const { globals } = await (await createImporter(dir))(join(dir, 'agents.ts'));

  const outputs = [
    (await (await client.start('globals', '')).result()) as Output,
    (await (await client.start('globals', '')).result()) as Output,
    (await runInMemory(globals as Agent<string, Output>, '')).output,
  ];

  expect(outputs.map(({ ids }) => ids)).toEqual(keptIds);
  expect(new Set(keptIds.flat()).size).toBe(6);
  for (const id of keptIds.flat()) expect(id).toMatch(UUID);
  expect(new Set(outputs.flatMap(({ words }) => words)).size).toBe(6);
  for (const { cloned } of outputs)
    expect(cloned).toEqual([true, true, true, true, 7, false, 1, true, 'DataCloneError']);
});
