// The ways through examples/payables that take days, in memory, where deadlines take no time.
import { runInMemory, scriptedModel } from 'polder/testing';
import { expect, it } from 'vitest';
import { payInvoice } from '../../examples/payables/agents.js';
import { Books } from '../../examples/payables/books/books.js';
import { openDatabase } from '../../examples/payables/books/database.js';
import { seed } from '../../examples/payables/demo/seed.js';

const PAPER = {
  number: 'P-1',
  supplier: 'Papyrus Office BV',
  orderNumber: 'PO-1001',
  iban: 'NL00DEMO0000000101',
  currency: 'EUR',
  lines: [{ description: 'Paper', cents: 5000 }],
  totalCents: 5000,
};

function seeded() {
  const database = openDatabase(':memory:');
  seed(database);
  return database;
}

/** The bank sends no webhook, and gives these statuses when it is asked. */
async function receive(invoice, { tenant = 'acme', statuses = ['settled'] } = {}) {
  const paid = [];
  const payment = { id: 'T1', reference: 'r', status: 'pending' };
  const bank = {
    pay: (transfer) => (paid.push(transfer), payment),
    find: () => ({ ...payment, status: statuses.shift() }),
  };
  const model = scriptedModel([JSON.stringify({ invoice })]);
  const dependencies = { database: seeded(), bank };
  return { paid, ...(await runInMemory(payInvoice, {}, { model, dependencies, caller: { tenant } })) };
}

it('asks the bank until it knows, if the webhook is lost', async () => {
  const { output, paid } = await receive(PAPER, { statuses: ['pending', 'pending', 'settled'] });
  expect(output.status).toBe('paid');
  expect(paid).toMatchObject([{ from: 'NL00DEMO0000000001', to: PAPER.iban, cents: 5000 }]);
});

it.each([
  ['The document is not an invoice.', null],
  ['The invoice asks for no money.', { ...PAPER, totalCents: -5000 }],
  ['Order PO-1001 is in EUR.', { ...PAPER, currency: 'USD' }],
  ['Only EUR 2000.00 of order PO-1001 is open.', { ...PAPER, totalCents: 200_001 }],
  ['Nobody answered.', { ...PAPER, totalCents: 5001 }],
  ['Nobody answered.', { ...PAPER, supplier: 'Somebody Else' }],
])('refuses with "%s"', async (detail, invoice) => {
  expect(await receive(invoice)).toMatchObject({ output: { status: 'refused', detail }, paid: [] });
});

it("matches an order's number in the tenant's own books", async () => {
  const { output } = await receive(PAPER, { tenant: 'globex' });
  expect(output.detail).toBe('NL00DEMO0000000101 is not the account of Gemaal Pumps BV.');
});

it('reserves once for each key, and no more than was ordered', () => {
  const database = seeded();
  const [acme, globex] = [new Books(database, 'acme'), new Books(database, 'globex')];
  const payable = { invoiceNumber: 'P-1', orderNumber: 'PO-1001', supplierId: 'papyrus', cents: 150_000 };
  acme.reserve(payable, 'first');
  acme.reserve(payable, 'first');
  globex.release('first');
  expect(() => acme.reserve({ ...payable, invoiceNumber: 'p 1' }, 'second')).toThrow('in the books already');
  expect(() => acme.reserve({ ...payable, invoiceNumber: 'P-2' }, 'third')).toThrow('Too little of order');
  expect([acme.order('PO-1001').openCents, globex.order('PO-1001').openCents]).toEqual([50_000, 907_500]);
});
