import { readFile } from 'node:fs/promises';
import type { AgentClient } from 'polder/client';

export async function checkInvoice(client: AgentClient, path: string) {
  // #region upload
  const invoice = await client.upload(await readFile(path), { name: 'invoice.pdf', mediaType: 'application/pdf' });
  const run = await client.start('clerk', 'Is this invoice in order?', { attachments: [invoice] });
  // #endregion
  return run;
}
