// `node --import polder/register --test FILE` runs TypeScript tests with nothing else installed.
import { register } from 'node:module';

register('./testing/entry-hooks.js', import.meta.url);
