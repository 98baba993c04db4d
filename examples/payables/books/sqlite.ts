// Node 20 has no `node:sqlite`. libSQL is SQLite with the system's own file locks, which a killed process gives up.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import Database from 'libsql';

export type Sqlite = Database.Database;

/** `tables` makes those that are missing. */
export function openSqlite(file: string, tables: string): Sqlite {
  mkdirSync(dirname(file), { recursive: true });
  const database = new Database(file);
  database.exec('PRAGMA busy_timeout = 3000; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON');
  database.exec(tables);
  return database;
}
