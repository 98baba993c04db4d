// Runs every *.test.ts in this folder. A pattern in package.json would not do: cmd.exe and Node 20 expand none.
import { readdirSync } from 'node:fs';

const files = readdirSync(new URL('.', import.meta.url), { recursive: true, encoding: 'utf8' });
for (const file of files.filter((name) => name.endsWith('.test.ts')).sort()) await import(`./${file}`);
