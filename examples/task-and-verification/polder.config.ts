import { defineConfig } from 'polder/config';

const calculate = (operation: string, a: number, b: number) => ({
  toolCalls: [{ name: 'calculator', args: { operation, a, b } }],
});
const finish = (result: object) => ({ toolCalls: [{ name: 'finalize_task_result', args: { result } }] });

// The canned model knows one question, and gets it wrong the first time.
export default defineConfig({
  demo({ node, prompt }) {
    if (node.includes('/verify/')) {
      const isCorrect = JSON.stringify(prompt).includes('+ 5');
      return finish({ isCorrect, feedback: isCorrect ? '' : 'Shipping is missing.' });
    }
    return [
      calculate('multiply', 3, 12),
      finish({ amount: 36, working: '[demo] 3 × 12' }),
      calculate('add', 36, 5),
      finish({ amount: 41, working: '[demo] 3 × 12 + 5' }),
    ][prompt.filter(({ role }) => role === 'assistant').length];
  },
});
