import { defineConfig } from 'polder/config';

export default defineConfig({
  // The canned replies of demo/risk. It keeps looking for an order that does not exist, until its turns run out.
  demo({ prompt }) {
    const last = prompt.at(-1);
    if (last?.role === 'tool' && last.results[0]?.result.ok) {
      return JSON.stringify({ level: 'high', reason: 'a new customer sends a large order abroad.' });
    }
    const asked = prompt.find((message) => message.role === 'user')?.text ?? '';
    return { toolCalls: [{ name: 'find_order', args: { id: /SO-\d+/.exec(asked)?.[0] ?? '' } }] };
  },
});
