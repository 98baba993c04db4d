import type { ToolContext } from 'polder';
import type { BankClient } from './bank/client.js';
import { Books } from './books/books.js';
import type { Sqlite } from './books/sqlite.js';
import { Caller } from './schemas.js';

declare module 'polder' {
  interface ToolDependencies {
    database: Sqlite;
    bank: BankClient;
  }
}

// #region tenant
/** The tenant comes from the run's caller, and never from an argument. */
export function booksOf({ dependencies, caller }: ToolContext): Books {
  return new Books(dependencies.database, Caller.parse(caller).tenant);
}
// #endregion
