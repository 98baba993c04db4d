// A small app in a folder of its own, and what its commands leave behind.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../support/folders.js';

const TOOLS = `
import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { tool } from 'polder';
import { z } from 'zod';

export const gate = tool({
  name: 'gate',
  description: 'Waits until the test opens it.',
  input: z.object({ file: z.string() }),
  effect: 'read',
  async execute({ file }) {
    console.log('noise from a tool');
    writeFileSync(file + '.reached', '');
    while (!existsSync(file)) await delay(50);
    return 'through';
  },
});
`;

export const agentsSource = (greeting = 'Hello') => `
import { agent, node, nodeExecuteSingleTool, unwrap } from 'polder';
import { z } from 'zod';
import { gate } from './tools.js';

export const greet = agent({
  name: 'greet',
  input: z.string(),
  strategy: node('greet', (name: string) => {
    if (name === 'nobody') throw new Error('Nobody to greet.');
    console.log('noise from a node');
    return '${greeting}, ' + name;
  }),
});

export const waits = agent({
  name: 'waits',
  input: z.object({ file: z.string() }),
  strategy: nodeExecuteSingleTool('wait', gate).transform(unwrap),
});

export const asks = agent({
  name: 'asks',
  input: z.string(),
  model: 'deepseek/deepseek-flash',
  strategy: node('ask', async (_text: string, { llm }) => (await llm.requestLLM()).text),
});
`;

export function appFolder(files: Record<string, string> = {}) {
  return tempFolder({ 'agents.ts': agentsSource(), 'tools.ts': TOOLS, ...files });
}

/** Holds a run of `waits` in its tool. */
export function gateIn(dir: string, name = 'gate') {
  const file = join(dir, name);
  return {
    input: JSON.stringify({ file }),
    reached: () => existsSync(`${file}.reached`),
    open: () => writeFileSync(file, ''),
  };
}

function commandLines(): string[] {
  if (!existsSync('/proc/self')) return execFileSync('ps', ['-Aww', '-o', 'pid=,args=']).toString().split('\n');
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return /^\d+$/.test(pid) ? `${pid} ${readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')}` : [];
    } catch {
      return [];
    }
  });
}

/** The id and command line of each process whose arguments name the folder. */
export function processesOf(dir: string) {
  return commandLines().filter((line) => line.includes(dir));
}
