import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { AgentError, messageOf } from '../core/failure.js';
import { withinSize } from '../core/text.js';
import type { Budget, Usage } from '../core/usage.js';
import type { ModelFailure, ModelInput, ModelOutput } from '../format/calls.js';
import { MAX_PAYLOAD_BYTES } from '../format/limits.js';
import { ModelError, type OwnGateway } from '../models/gateway.js';
import { storedMessage } from '../prompt/transcript.js';
import { LiveOutput } from './live-output.js';
import type { PromptCache } from './prompt-cache.js';
import type { WatchedRuns } from './watched-runs.js';

export function modelFailureOf(error: unknown): ModelFailure {
  const { usage } = error as Partial<ModelError>;
  return {
    code: error instanceof AgentError ? error.code : 'ModelFailed',
    message: messageOf(error),
    ...(usage && { usage }),
  };
}

function hasUsedUp({ tokens = Infinity, cost = Infinity }: Budget = {}, usage?: Usage): boolean {
  return usage !== undefined && (usage.inputTokens + usage.outputTokens >= tokens || (usage.cost ?? 0) >= cost);
}

function activityFailure(error: unknown, usage: Usage | undefined, room: Budget | undefined): ApplicationFailure {
  const { retryable = false, retryAfterMs } = error as Partial<ModelError>;
  const isTooDear = retryable && hasUsedUp(room, usage);
  const failure: ModelFailure = { ...modelFailureOf(error), usage, ...(isTooDear && { code: 'BudgetExceeded' }) };
  const result = ApplicationFailure.create({
    type: failure.code,
    message: failure.message,
    details: [failure],
    nonRetryable: !retryable || isTooDear,
    nextRetryDelay: retryAfterMs,
  });
  result.stack = '';
  return result;
}

export function modelActivity(
  gateway: OwnGateway,
  prompts: PromptCache,
  watched: WatchedRuns,
): (input: ModelInput) => Promise<ModelOutput> {
  async function call(input: ModelInput, live: LiveOutput): Promise<ModelOutput> {
    const { info, cancellationSignal: signal } = Context.current();
    const request = await prompts.resolve(input);
    if ('stale' in request) return { ...request, lost: live.lost };
    try {
      const attempt = {
        attempt: info.attempt,
        node: input.node,
        signal,
        onDelta: live.add.bind(live),
        onLost: live.lose.bind(live),
      };
      const message = await gateway.complete({ model: input.model, ...request }, attempt);
      const reply = storedMessage(message);
      const sized = withinSize(reply, MAX_PAYLOAD_BYTES, 'The reply', 'Lower maxOutputTokens.');
      if (!sized.ok) throw new ModelError(sized.error.code, sized.error.message, { usage: message.usage });
      prompts.learn(reply);
      return { reply, key: input.key, lost: live.lost };
    } catch (error) {
      live.lose((error as Partial<ModelError> | undefined)?.usage);
      if (signal.reason instanceof CancelledFailure)
        throw new CancelledFailure(signal.reason.message, [{ usage: live.lost }]);
      signal.throwIfAborted();
      throw activityFailure(error, live.lost, input.room);
    }
  }

  return async (input) => {
    const live = new LiveOutput(input, watched);
    try {
      return await call(input, live);
    } finally {
      await live.close();
    }
  };
}
