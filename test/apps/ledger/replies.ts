import type { ScriptedRequest } from 'polder/testing';

/** Gives these replies, each a list of calls such as `pay 10`, and then names what came of them. */
export function replyThatCalls(replies: string[][], { prompt }: ScriptedRequest) {
  const run = prompt.find((message) => message.role === 'user')!.text;
  const turns = prompt.flatMap((message) => (message.role === 'tool' ? [message.results] : []));
  const reply = replies[turns.length];
  if (!reply)
    return turns.flatMap((results) => results.map(({ result }) => (result.ok ? 'ok' : result.error.code))).join();
  const toolCalls = reply.map((call) => {
    const [name = '', amount = '0', memo] = call.split(' ');
    return { name, args: name === 'payer' ? { input: run } : { run, amount: Number(amount), memo } };
  });
  return { toolCalls };
}
