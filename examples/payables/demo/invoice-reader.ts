// Stands in for a model, so that the demo needs no key. It gets the request that a model would, and reads the text
// of the attached PDF by its labels. So it knows only invoices that are laid out like the samples.
import { ModelError, type ModelAdapter } from 'polder/config';
import { extractText } from 'unpdf';
import { Invoice } from '../schemas.js';

async function textOf(base64: string): Promise<string> {
  try {
    const { text: pages } = await extractText(new Uint8Array(Buffer.from(base64, 'base64')));
    return pages.join('\n');
  } catch (error) {
    throw new ModelError('ModelFailed', `The PDF cannot be read. ${String(error)}`, { retryable: false });
  }
}

function invoiceIn(text: string): Invoice | null {
  const field = (label: string) => new RegExp(`^${label}: *(.+)$`, 'm').exec(text)?.[1];
  const amounts = [...text.matchAll(/^(.+) (-?[\d,]+\.\d\d)$/gm)].map(([, description = '', amount = '']) => ({
    description,
    cents: Number(amount.replace(/[,.]/g, '')),
  }));
  const total = amounts.find(({ description }) => description.startsWith('Total '));
  const read = Invoice.safeParse({
    number: field('Invoice number'),
    supplier: field('From'),
    orderNumber: field('Your order'),
    iban: field('IBAN'),
    currency: total?.description.replace('Total ', ''),
    lines: amounts.filter((line) => line !== total),
    totalCents: total?.cents,
  });
  return read.data ?? null;
}

export const invoiceReader: ModelAdapter = {
  async complete({ messages }) {
    const [pdf] = messages.flatMap((message) => (message.role === 'user' && message.attachments) || []);
    const invoice = pdf && 'data' in pdf ? invoiceIn(await textOf(pdf.data)) : null;
    return { text: JSON.stringify({ invoice }), usage: { inputTokens: 0, outputTokens: 0 } };
  },
};
