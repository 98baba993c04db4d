// The demo bank's own books, which the app never opens.
import { z } from 'zod';
import { Transfer } from '../bank/client.js';
import { openSqlite, type Sqlite } from '../books/sqlite.js';
import { Payment } from '../schemas.js';

const Entry = Payment.extend(Transfer.shape);
type Entry = z.infer<typeof Entry>;

export class BankAccounts {
  private readonly database: Sqlite;

  constructor(file: string) {
    this.database = openSqlite(
      file,
      `CREATE TABLE IF NOT EXISTS payments (
      id TEXT PRIMARY KEY, reference TEXT, "from" TEXT, "to" TEXT, cents INTEGER, text TEXT,
      status TEXT DEFAULT 'pending', willReturn INTEGER, announced INTEGER DEFAULT FALSE
    ) STRICT`,
    );
  }

  all(): Entry[] {
    return this.entries('SELECT * FROM payments ORDER BY rowid');
  }

  add(transfer: Transfer, willReturn: boolean): Entry {
    const statement = `INSERT INTO payments (id, reference, "from", "to", cents, text, willReturn)
      VALUES ((SELECT 'T' || (count(*) + 1) FROM payments), :reference, :from, :to, :cents, :text, :willReturn)`;
    this.database.prepare(statement).run({ ...transfer, willReturn: Number(willReturn) });
    return this.all().at(-1)!;
  }

  /** Only a pending payment changes. */
  recall(id: string): Entry | undefined {
    this.database.prepare(`UPDATE payments SET status = 'recalled' WHERE id = ? AND status = 'pending'`).run(id);
    return this.all().find((entry) => entry.id === id);
  }

  clearPending(): void {
    this.database.exec(`UPDATE payments SET status = iif(willReturn, 'returned', 'settled') WHERE status = 'pending'`);
  }

  unannounced(): Entry[] {
    return this.entries(`SELECT * FROM payments WHERE status IN ('settled', 'returned') AND NOT announced`);
  }

  markAnnounced(id: string): void {
    this.database.prepare('UPDATE payments SET announced = TRUE WHERE id = ?').run(id);
  }

  private entries(query: string): Entry[] {
    return z.array(Entry).parse(this.database.prepare(query).all());
  }
}
