import type { Script } from '../../src/testing/scripted-model.js';

export const OPENING = 'I am sorry that it never came. ';
export const REST = 'I will refund it in full.';

/** Refunds the orders that it is told of. After its first words, it waits for `held`. */
export function supportScript(held: () => Promise<unknown> | undefined): Script {
  return async ({ prompt }, { onDelta }) => {
    const last = prompt.at(-1)!;
    const usage = { inputTokens: 400 * prompt.length, outputTokens: 60, cost: 0.01 };
    if (last.role === 'tool') {
      const { result } = last.results[0]!;
      if (!result.ok) return { text: `No refund: ${result.error.message}`, usage };
      return { text: `We have refunded ${(result.value as { refunded: number }).refunded} EUR.`, usage };
    }
    const orderIds = last.text.match(/A-\d/g);
    if (!orderIds) return { text: last.text, usage };
    const hold = held();
    if (hold) {
      onDelta({ type: 'textDelta', text: OPENING });
      await hold;
    }
    const toolCalls = orderIds.map((orderId) => ({
      name: 'refund',
      args: { orderId, amount: orderId === 'A-1' ? 40 : 900, currency: 'EUR' },
    }));
    return { text: hold ? REST : OPENING + REST, toolCalls, usage };
  };
}
