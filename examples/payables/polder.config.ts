import { join } from 'node:path';
import { defineConfig } from 'polder/config';
import { BankClient } from './bank/client.js';
import { openDatabase } from './books/database.js';
import { invoiceReader } from './demo/invoice-reader.js';
import { bankUrl, settings } from './settings.js';

export default defineConfig({
  providers: { offline: { adapter: invoiceReader } },
  dependencies() {
    const database = openDatabase(join(settings.dataFolder, 'books.db'));
    console.error(`Process ${process.pid} has opened the books.`);
    return { database, bank: new BankClient(bankUrl), [Symbol.asyncDispose]: async () => void database.close() };
  },
  // So that the demo soon gets over a crash. In production keep the default, which gives a busy worker 40 s.
  heartbeatTimeout: '10 seconds',
});
