import type { Message } from 'polder';

/** Looks the order up, refunds it as the system prompt says, and reports. As a judge, it dislikes apologies. */
export function reply({ prompt }: { prompt: readonly Message[] }) {
  const [rules = '', id = ''] = prompt.flatMap((message) => ('text' in message ? [message.text] : []));
  if (rules.startsWith('Judge')) return JSON.stringify({ reason: 'I read it.', passes: !id.includes('Sorry') });
  const last = prompt.at(-1);
  const turn = prompt.filter(({ role }) => role === 'tool').length;
  const calling = (name: string, args: object) => ({ toolCalls: [{ name, args }] });
  if (turn === 0) return calling('findOrder', { id: rules.includes('padded') ? `0${id}` : id });
  const amount = parseInt(id) / (rules.includes('half') && id.includes('opened') ? 2 : 1);
  const refunds = id.includes('late') && !rules.includes('late') ? 0 : 1;
  if (turn <= refunds) return calling('refund', { id, amount });
  const isRefused = last?.role === 'tool' && JSON.stringify(last).includes('InvalidToolCall');
  return refunds === 0 || isRefused || rules.includes('Apologise') ? 'Sorry.' : 'Refunded.';
}
