import { defineConfig } from 'polder/config';

export default defineConfig({ prices: { 'demo/priced': { input: 2, output: 0 } } });
