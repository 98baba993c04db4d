// Moves the thoughts in a provider's text to the reply's reasoning, both live and in the whole reply.
import { system } from '../prompt/messages.js';
import type { AdapterReply, AdapterRequest } from './adapter.js';
import type { Dialect } from './dialect.js';
import type { ModelAttempt } from './gateway.js';
import { splitThoughts, tagsFor, ThoughtSplitter } from './thought-splitter.js';

/** Models whose usual chat template opens the thought for them. */
const MAY_BEGIN_IN_THOUGHT = /\b(r1|qwq|thinking)\b/i;

/** One request's reply on its way. */
export interface ThoughtFilter {
  readonly onDelta: ModelAttempt['onDelta'];
  readonly finish: (reply: AdapterReply) => AdapterReply;
}

/** The thoughts of one provider's models. */
export class Thoughts {
  /** By model name: whether its latest whole reply began inside a thought. */
  private readonly beganInThought = new Map<string, boolean>();

  filter(request: AdapterRequest, { thoughtsInText }: Dialect, onDelta: ModelAttempt['onDelta']): ThoughtFilter {
    if (thoughtsInText === 'none') return { onDelta, finish: (reply) => reply };
    const { model } = request;
    const tags = tagsFor([system(request.system), ...request.messages]);
    const beginsInThought = thoughtsInText === 'unopened' || this.beganInThought.get(model);
    const live = new ThoughtSplitter(tags, onDelta);
    live.isDoubtful = beginsInThought ?? MAY_BEGIN_IN_THOUGHT.test(model);
    return {
      onDelta(delta) {
        if (delta.type === 'textDelta') return live.push(delta.text);
        // The server has taken the thoughts out itself.
        live.isDoubtful = false;
        onDelta(delta);
      },
      finish: (reply) => {
        const { answer, reasoning, hadUnopenedThought } = splitThoughts(reply.text, tags);
        const neverLeftThought = beginsInThought && reply.truncated && answer === reply.text && !reply.reasoning;
        if (neverLeftThought) return { ...reply, text: '', reasoning: reply.text };
        if (reply.text.trim()) this.beganInThought.set(model, hadUnopenedThought);
        live.end();
        return { ...reply, text: answer, reasoning: [reply.reasoning, reasoning].filter(Boolean).join('\n\n') };
      },
    };
  }
}
