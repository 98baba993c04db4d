// The app of test/apps/chat, with a model that does as each message says.
import { randomUUID } from 'node:crypto';
import type { AssistantMessage, Message } from 'polder';
import { scriptedModel } from 'polder/testing';
import type { ModelAttempt } from '../../src/models/gateway.js';
import { replyTo } from '../apps/people/replies.js';
import { serve } from '../support/apps.js';

type Script = (attempt: ModelAttempt) => Promise<Partial<AssistantMessage> & { text: string }>;

/** The message that makes the model pay these amounts. */
export const paying = (...amounts: number[]) =>
  JSON.stringify(amounts.map((amount) => ({ name: 'pay', args: { amount } })));

const VERDICTS = '{"isHarmful":false,"categories":["SECRET"],"name":"SECRET","isCorrect":true,"feedback":"SECRET"}';

export async function serveChat() {
  const scripts = new Map<string, Script>();
  const payments = new Map<string, number[]>();
  const scripted = scriptedModel((request) => {
    const { node, params, prompt } = request;
    if (params.responseFormat) return VERDICTS;
    const last = prompt.at(-1)!;
    if (!node.startsWith('backstage') || (last.role === 'user' && last.text.startsWith('['))) return replyTo(request);
    return /public\w+/.exec(node)?.[0] ?? 'SECRET';
  });
  const app = await serve('test/apps/chat', {
    model: {
      async complete(request, attempt) {
        const last = request.messages.at(-1)!;
        const script = last.role === 'user' && scripts.get(last.text);
        return script
          ? { role: 'assistant', toolCalls: [], ...(await script(attempt)) }
          : scripted.complete(request, attempt);
      },
    },
    tools: {
      pay({ amount }, { runId }) {
        payments.set(runId, [...(payments.get(runId) ?? []), amount]);
        return `paid ${amount}`;
      },
    },
  });
  return {
    ...app,
    paidBy: (runId: string) => payments.get(runId) ?? [],
    lastPrompt: (): readonly Message[] => scripted.requests.findLast(({ node }) => !node.endsWith('compress'))!.prompt,
    /** Gives the message that this script answers. */
    script(script: Script) {
      const text = randomUUID();
      scripts.set(text, script);
      return text;
    },
  };
}
