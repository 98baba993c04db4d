import { defineConfig } from 'polder/config';

export default defineConfig({
  // The canned replies of demo/support. Remove them when you use a real model.
  demo({ prompt, model }) {
    const last = prompt.at(-1);
    if (model !== 'demo/support' || !last) return undefined;
    if (last.role === 'tool') return `[demo] I looked it up: ${JSON.stringify(last.results[0]?.result)}`;
    const id = /\bA-\d+/.exec(last.text)?.[0];
    return id ? { toolCalls: [{ name: 'find_order', args: { id } }] } : '[demo] Which order? Try A-1001.';
  },
});
