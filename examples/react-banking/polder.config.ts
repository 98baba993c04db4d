import { defineConfig } from 'polder/config';

const THOUGHTS = [
  'I need the transactions of the period, without deposits, and then their sum.',
  'I have the transactions. I will leave out the deposits and add up the rest.',
  'I have the total, and can answer.',
];

export default defineConfig({
  demo({ node, prompt }) {
    const results = prompt.flatMap((message) => (message.role === 'tool' ? message.results : []));
    if (!node.endsWith('/act')) return THOUGHTS[results.length];

    const latest = results.at(-1);
    if (!latest) {
      const [startDate = '2025-05-19', endDate = '2025-06-18'] = JSON.stringify(prompt).match(/\d{4}-\d\d-\d\d/g) ?? [];
      return { toolCalls: [{ name: 'get_transactions', args: { startDate, endDate } }] };
    }
    if (!latest.result.ok) return `[demo] That did not work. ${latest.result.error.message}`;
    const { value } = latest.result;
    if (typeof value === 'number') return `[demo] You spent $${Math.abs(value).toFixed(2)} in that period.`;
    const amounts = (value as { amount: number }[]).map(({ amount }) => amount).filter((amount) => amount < 0);
    return { toolCalls: [{ name: 'calculate_sum', args: { amounts } }] };
  },
});
