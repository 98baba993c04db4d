// Questions that each deploy changes. Release 1 runs this app too, and passes over `data`.
import { agent, node, subAgent, unwrap, type Context } from 'polder';
import { z } from 'zod';
import { version } from './version.js';

function asking(name: string, more: Partial<Parameters<Context['askHuman']>[0]> = {}) {
  const ask = node('ask', async (_: string, ctx) => {
    const first = unwrap(
      await ctx.askHuman({ ...more, question: `How many, in wording ${version}?`, answer: more.answer ?? z.int() }),
    );
    unwrap(await ctx.askHuman({ question: 'Sure?' }));
    return first;
  });
  return agent({ name, input: z.string(), strategy: ask });
}

export const reworded = asking('reworded');
export const parent = agent({ name: 'parent', input: z.string(), strategy: subAgent(reworded) });
export const otherData = asking('otherData', { data: { amount: 100 * version } });
export const otherSchema = asking('otherSchema', { answer: z.int().max(100 * version) });
