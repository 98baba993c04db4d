import { node, patched } from 'polder';
import { look } from './tools.js';

// #region patched
export const audit = node('audit', async (ledger: string, ctx) => {
  if (patched('audit')) await ctx.callTool(look, { ledger, label: 'audit' });
  return ledger;
});
// #endregion
