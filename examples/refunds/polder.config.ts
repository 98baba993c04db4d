import { defineConfig } from 'polder/config';

const totals: Record<string, number> = { 'A-1': 40, 'A-2': 900, 'A-3': 25 };

export default defineConfig({
  demo({ prompt, tools }) {
    const last = prompt.at(-1);
    if (last?.role === 'tool')
      return last.results.every(({ result }) => result.ok) ? 'The refund is on its way.' : 'No refund was made.';
    const asked = last?.text ?? '';
    if (tools.length === 0) return `Thank you for writing. ${asked.split('Outcome: ')[1] ?? ''}`;
    const orderId = /A-\d/.exec(asked)?.[0] ?? '';
    const amount = totals[orderId];
    return amount ? { toolCalls: [{ name: 'refund', args: { orderId, amount } }] } : 'Which order is it about?';
  },
});
