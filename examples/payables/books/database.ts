import { openSqlite, type Sqlite } from './sqlite.js';

const TABLES = `
  CREATE TABLE IF NOT EXISTS tenants (
    id TEXT PRIMARY KEY,
    iban TEXT NOT NULL,
    approveAboveCents INTEGER NOT NULL,
    escalateAfterSeconds INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE IF NOT EXISTS suppliers (
    tenant TEXT NOT NULL REFERENCES tenants,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    iban TEXT NOT NULL,
    blocked INTEGER NOT NULL,
    PRIMARY KEY (tenant, id)
  ) STRICT;

  CREATE TABLE IF NOT EXISTS orders (
    tenant TEXT NOT NULL,
    number TEXT NOT NULL,
    supplierId TEXT NOT NULL,
    -- The bank keeps accounts in no other currency.
    currency TEXT NOT NULL CHECK (currency = 'EUR'),
    orderedCents INTEGER NOT NULL,
    deliveredCents INTEGER NOT NULL,
    PRIMARY KEY (tenant, number),
    FOREIGN KEY (tenant, supplierId) REFERENCES suppliers
  ) STRICT;

  CREATE TABLE IF NOT EXISTS invoices (
    tenant TEXT NOT NULL,
    supplierId TEXT NOT NULL,
    number TEXT NOT NULL,
    orderNumber TEXT NOT NULL,
    cents INTEGER NOT NULL CHECK (cents > 0),
    reservation TEXT NOT NULL UNIQUE,
    -- Null until the invoice is booked.
    paymentId TEXT,
    PRIMARY KEY (tenant, supplierId, number),
    FOREIGN KEY (tenant, orderNumber) REFERENCES orders
  ) STRICT;
`;

/** Opens the database of all tenants, and makes it if it is missing. */
export function openDatabase(file: string): Sqlite {
  return openSqlite(file, TABLES);
}
