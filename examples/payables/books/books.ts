// One tenant's books. Every query of the app is here, and each names the tenant.
import { AgentError } from 'polder';
import { z } from 'zod';
import { Order, Policy, Supplier, type Payable } from '../schemas.js';
import type { Sqlite } from './sqlite.js';

const INVOICED = `(SELECT coalesce(sum(cents), 0) FROM invoices WHERE tenant = :tenant AND orderNumber = :number)`;

/** A reminder may print "p 2041" for "P-2041", and must still count as the same invoice. */
const canonical = (invoiceNumber: string) => invoiceNumber.toUpperCase().replace(/[^\p{L}\p{N}]/gu, '');

export class Books {
  constructor(
    private readonly database: Sqlite,
    private readonly tenant: string,
  ) {}

  policy() {
    return Policy.parse(this.row('SELECT * FROM tenants WHERE id = :tenant'));
  }

  ownIban(): string {
    return z.object({ iban: z.string() }).parse(this.row('SELECT iban FROM tenants WHERE id = :tenant')).iban;
  }

  supplier(id: string) {
    return Supplier.parse(this.row('SELECT * FROM suppliers WHERE tenant = :tenant AND id = :id', { id }));
  }

  isBlocked(id: string): boolean {
    return this.row('SELECT 1 FROM suppliers WHERE tenant = :tenant AND id = :id AND blocked', { id }) !== undefined;
  }

  order(number: string): Order | undefined {
    const query = `SELECT *, orderedCents - ${INVOICED} AS openCents
      FROM orders WHERE tenant = :tenant AND number = :number`;
    return Order.optional().parse(this.row(query, { number }));
  }

  uninvoicedDeliveries(number: string): number {
    const query = `SELECT max(deliveredCents - ${INVOICED}, 0) AS cents
      FROM orders WHERE tenant = :tenant AND number = :number`;
    return z.object({ cents: z.int() }).parse(this.row(query, { number })).cents;
  }

  reservationOf(supplierId: string, invoiceNumber: string): string | undefined {
    const query = 'SELECT * FROM invoices WHERE tenant = :tenant AND supplierId = :supplierId AND number = :number';
    const row = this.row(query, { supplierId, number: canonical(invoiceNumber) });
    return z.object({ reservation: z.string() }).optional().parse(row)?.reservation;
  }

  /** Checks again under a lock: two copies of an invoice may both have passed the checks, days ago. */
  reserve({ invoiceNumber, orderNumber, supplierId, cents }: Payable, reservation: string): void {
    const enter = this.database.transaction(() => {
      const holder = this.reservationOf(supplierId, invoiceNumber);
      if (holder === reservation) return;
      if (holder)
        throw new AgentError('app.Duplicate', `Invoice ${invoiceNumber} is in the books already.`, {
          retryable: false,
        });
      if (cents > (this.order(orderNumber)?.openCents ?? 0))
        throw new AgentError('app.OverOrder', `Too little of order ${orderNumber} is open.`, { retryable: false });
      const values = { supplierId, number: canonical(invoiceNumber), orderNumber, cents, reservation };
      this.change(
        'INSERT INTO invoices VALUES (:tenant, :supplierId, :number, :orderNumber, :cents, :reservation, NULL)',
        values,
      );
    });
    enter.immediate();
  }

  release(reservation: string): void {
    const statement =
      'DELETE FROM invoices WHERE tenant = :tenant AND reservation = :reservation AND paymentId IS NULL';
    this.change(statement, { reservation });
  }

  book(supplierId: string, invoiceNumber: string, paymentId: string): void {
    const statement = `UPDATE invoices SET paymentId = :paymentId
      WHERE tenant = :tenant AND supplierId = :supplierId AND number = :number`;
    const changed = this.change(statement, { supplierId, number: canonical(invoiceNumber), paymentId });
    if (changed === 0)
      throw new AgentError('app.NotReserved', `Invoice ${invoiceNumber} is not reserved.`, { retryable: false });
  }

  private row(query: string, values: object = {}): unknown {
    return this.database.prepare(query).get({ ...values, tenant: this.tenant });
  }

  private change(statement: string, values: object): number {
    return this.database.prepare(statement).run({ ...values, tenant: this.tenant }).changes;
  }
}
