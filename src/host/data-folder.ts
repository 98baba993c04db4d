// An app's `.polder/`, which holds the embedded server's data, stored files and the reports of back-tests.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export function dataFolder(app: string): string {
  return resolve(app, '.polder');
}

/** Makes the folder if need be, and keeps git from seeing what is in it. */
export function makeIgnoredFolder(folder: string): void {
  mkdirSync(folder, { recursive: true });
  const gitignore = join(folder, '.gitignore');
  if (!existsSync(gitignore)) writeFileSync(gitignore, '*\n');
}
