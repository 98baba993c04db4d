import { defineConfig } from 'polder/config';

export default defineConfig({
  demo({ prompt }) {
    const last = prompt.at(-1);
    if (last?.role !== 'tool') {
      const orderId = /\b[A-Z]-\d+\b/.exec(last?.text ?? '')?.[0];
      if (!orderId) return '[demo] Which order is it about? Try A-1, or A-2, which needs a manager.';
      return { toolCalls: [{ name: 'order_total', args: { orderId } }] };
    }
    const [{ name, result } = {}] = last.results;
    if (!result?.ok) return `[demo] I could not refund it. ${result?.error.message}`;
    if (name === 'order_total') return { toolCalls: [{ name: 'refund_order', args: result.value }] };
    return '[demo] Your refund is on its way.';
  },
});
