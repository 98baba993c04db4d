// Two companies with a few orders. Each has an order PO-1001, and they have nothing to do with each other.
import type { Sqlite } from '../books/sqlite.js';

export function seed(database: Sqlite): void {
  database.exec(`
    -- Globex escalates after 30 seconds, so that you can watch it happen. Acme waits two days.
    INSERT OR IGNORE INTO tenants VALUES
      ('acme', 'NL00DEMO0000000001', 100000, 172800),
      ('globex', 'NL00DEMO0000000002', 500000, 30);

    INSERT OR IGNORE INTO suppliers VALUES
      ('acme', 'papyrus', 'Papyrus Office BV', 'NL00DEMO0000000101', FALSE),
      ('acme', 'nordholz', 'Nordholz GmbH', 'NL00DEMO0000000102', FALSE),
      ('acme', 'voltwerk', 'Voltwerk AG', 'NL00DEMO0000000103', FALSE),
      ('globex', 'gemaal', 'Gemaal Pumps BV', 'NL00DEMO0000000201', FALSE);

    INSERT OR IGNORE INTO orders VALUES
      ('acme', 'PO-1001', 'papyrus', 'EUR', 200000, 200000),
      ('acme', 'PO-1002', 'nordholz', 'EUR', 580800, 435600),
      ('acme', 'PO-1003', 'voltwerk', 'EUR', 150000, 150000),
      ('globex', 'PO-1001', 'gemaal', 'EUR', 907500, 907500);
  `);
}
