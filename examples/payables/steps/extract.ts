// The only step that asks a model. It has no tools, and what it says is checked against the books.
import { node, unwrap, user } from 'polder';
import { z } from 'zod';
import { Invoice } from '../schemas.js';
import { accept, refuse } from './verdict.js';

const Reading = z.object({ invoice: Invoice.nullable().describe('Null if the document is not an invoice') });

export const extract = node('extract', async (_: unknown, ctx) => {
  ctx.llm.appendPrompt(user('Read this invoice.', ctx.takeAttachments()));
  const { invoice } = unwrap(await ctx.llm.requestLLMStructured(Reading));
  if (!invoice) return refuse('The document is not an invoice.');
  if (invoice.totalCents <= 0) return refuse('The invoice asks for no money.');
  return accept(invoice);
});
