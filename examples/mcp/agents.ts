// #region agents
import { agent, node, singleRunStrategy, unwrap } from 'polder';
import { z } from 'zod';
import { libraryTools } from './library.tools.js';

export const librarian = agent({
  name: 'librarian',
  input: z.string(),
  model: 'demo/librarian',
  tools: Object.values(libraryTools),
  strategy: singleRunStrategy(),
});

export const borrow = agent({
  name: 'borrow',
  input: z.string(),
  strategy: node('borrow', async (title: string, ctx) => {
    const { copies } = unwrap(await ctx.callTool(libraryTools.count_copies, { title }));
    return copies > 0 ? unwrap(await ctx.callTool(libraryTools.reserve, { title })) : 'None is left.';
  }),
});
// #endregion
