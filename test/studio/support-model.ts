import type { Script } from '../../src/testing/scripted-model.js';

export const OPENING = 'I am sorry that it never came. ';
export const REST = 'I will refund it in full.';

/** Refunds the order that it is told of. After its first words, it waits for `held`. */
export function supportScript(held: () => Promise<unknown> | undefined): Script {
  return async ({ prompt }, { onDelta }) => {
    const last = prompt.at(-1)!;
    const usage = { inputTokens: 400 * prompt.length, outputTokens: 60, cost: 0.01 };
    if (last.role === 'tool') {
      const { result } = last.results[0]!;
      if (!result.ok) return { text: `No refund: ${result.error.message}`, usage };
      return { text: `We have refunded ${(result.value as { refunded: number }).refunded} EUR.`, usage };
    }
    const orderId = /A-\d/.exec(last.text)?.[0];
    if (!orderId) return { text: last.text, usage };
    const hold = held();
    if (hold) {
      onDelta({ type: 'textDelta', text: OPENING });
      await hold;
    }
    const args = { orderId, amount: orderId === 'A-1' ? 40 : 900, currency: 'EUR' };
    return { text: hold ? REST : OPENING + REST, toolCalls: [{ name: 'refund', args }], usage };
  };
}
