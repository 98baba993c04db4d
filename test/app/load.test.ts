import { describe, expect, it } from 'vitest';
import { declare, echo, load } from './sources.js';

describe('a mistake in an app gets a short message with the file and the remedy', () => {
  it.each<[string, Record<string, string>, RegExp]>([
    ['no agents.ts', {}, /^There is no agents\.ts in .*--app/],
    ['no agent', { 'agents.ts': '' }, /exports no agent/],
    ['a syntax error', { 'agents.ts': 'export const = 1;' }, /^agents\.ts failed to load: .*Unexpected token/],
    [
      'an export under another name',
      { 'agents.ts': `export const other = ${echo()};` },
      /echo: It is exported as "other"/,
    ],
    [
      'a sub-agent that is not exported',
      { 'agents.ts': `export const top = agent({ name: 'top', input: z.string(), strategy: subAgent(${echo()}) });` },
      /sub-agent "echo" is not exported/,
    ],
    [
      'a tool outside a tool file',
      { 'agents.ts': `export const echo = ${echo(`tools: [${declare('stray')}]`)};` },
      /Tool "stray", declared in .*agents\.ts:3, is not an export of a tool file/,
    ],
    [
      'two tools with one name',
      {
        'tools.ts': `export const a = ${declare('same')};`,
        'b.tools.ts': `export const b = ${declare('same')};`,
        'agents.ts': `export const echo = ${echo()};`,
      },
      /^Two tools are called "same", in b\.tools\.ts and in tools\.ts/,
    ],
  ])('%s', async (_, files, message) => {
    await expect(load(files)).rejects.toThrow(message);
  });
});
