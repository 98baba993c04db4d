// Frozen, like agents.ts.
import { defineConfig, type ModelAdapter, type ScriptedReply, type ScriptedRequest } from 'polder/config';
import { untilRaised } from './outside.js';

const usage = { inputTokens: 10, outputTokens: 5 };

/** A message that is a JSON array lists the calls of each reply. The last reply then gives all their results. */
function followPlan({ prompt }: ScriptedRequest): ScriptedReply {
  const messageIndex = prompt.findLastIndex(({ role }) => role === 'user');
  const message = prompt[messageIndex];
  if (message?.role !== 'user') throw new Error('The prompt has no message from the user.');
  if (!message.text.startsWith('[')) return { text: `You said ${message.text}`, usage };

  const plan = JSON.parse(message.text) as { name: string; args: unknown }[][];
  const rounds = prompt.slice(messageIndex).filter((later) => later.role === 'tool');
  const toolCalls = plan[rounds.length];
  if (toolCalls) return { toolCalls, usage };

  const results = rounds.flatMap((round) => round.results);
  return { text: results.map(({ result }) => (result.ok ? result.value : result.error.code)).join(', '), usage };
}

/** Writes half of its reply, and the rest when the order that the message names may go on. */
const halting: ModelAdapter = {
  async complete({ messages: [message] }, { onDelta, signal }) {
    if (message?.role !== 'user') throw new Error('The prompt has no message from the user.');
    onDelta({ type: 'textDelta', text: 'The first half, ' });
    await untilRaised(message.text, 'go', signal);
    onDelta({ type: 'textDelta', text: 'and the second.' });
    return { text: 'The first half, and the second.', usage };
  },
};

export default defineConfig({
  demo: followPlan,
  providers: { halting: { adapter: halting, idleTimeout: '1 hour' } },
  // A call that waits for a flag would use up any grace.
  worker: { shutdownGraceTime: 0 },
});
