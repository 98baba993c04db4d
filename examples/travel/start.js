// `npm start -- [CITY] [INTENT] [OPTIONS]` is `polder run travel` with that input and those options.
import { dirname, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const words = [];
const options = [];
const args = process.argv.slice(2);
for (let arg; (arg = args.shift()) !== undefined;) {
  if (['--model', '--id', '--task-queue', '--app'].includes(arg)) options.push(arg, ...args.splice(0, 1));
  else (arg.startsWith('--') ? options : words).push(arg);
}

const [city = 'Beijing', ...intent] = words;
const input = JSON.stringify({ city, intent: intent.join(' ') || 'see the sights' });
const app = relative('.', dirname(fileURLToPath(import.meta.url))) || '.';
process.argv.splice(2, Infinity, 'run', 'travel', input, '--app', app, ...options);
await import('../../dist/cli/main.js');
