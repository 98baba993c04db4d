import type { Awaitable } from '../core/json.js';
import { ModelError, type ModelAttempt, type ModelGateway } from '../models/gateway.js';
import { withCost, type ModelsConfig } from '../models/models-config.js';
import { playReply, scriptedRequest, type ScriptedReply, type ScriptedRequest } from '../models/scripted-reply.js';
import type { AssistantMessage } from '../prompt/messages.js';
import type { ModelRequest } from '../prompt/request.js';

/** Stands in for every model of a run. */
export interface ScriptedModel extends ModelGateway {
  readonly requests: readonly ScriptedRequest[];
}

/** A scripted model's replies in order, or a function that gives each. */
export type Script =
  readonly ScriptedReply[] | ((request: ScriptedRequest, attempt: ModelAttempt) => Awaitable<ScriptedReply>);

/** A model that gives these replies in order, or whatever the function returns. An `AgentError` that it throws is the call's failure. */
export function scriptedModel(script: Script): ScriptedModel {
  const requests: ScriptedRequest[] = [];
  async function complete(asked: ModelRequest, attempt: ModelAttempt): Promise<AssistantMessage> {
    const request = scriptedRequest(asked, attempt.node);
    const number = requests.push(request);
    const scripted = typeof script === 'function' ? await script(request, attempt) : script[number - 1];
    if (scripted === undefined)
      throw new ModelError('ModelFailed', `The script has no reply for request ${number}. Add one.`);
    return playReply(scripted, request, attempt.onDelta);
  }
  return { requests, complete };
}

/** A stand-in's replies cost what the configuration says of the model that was asked, unless they state a cost. */
export function withPrices(standIn: ModelGateway, prices: ModelsConfig['prices']): ModelGateway {
  return {
    async complete(request, attempt) {
      const reply = await standIn.complete(request, attempt);
      if (!reply.usage || reply.usage.cost !== undefined) return reply;
      return { ...reply, usage: withCost(reply.usage, prices?.[request.model]) };
    },
  };
}
