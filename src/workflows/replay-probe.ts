// An interceptor module that only a replay's bundle holds. It hands out what the code does.
import { proxySinks, type Sinks, type WorkflowInterceptors } from '@temporalio/workflow';
import type { Json } from '../core/json.js';
import { encodePayload } from '../core/values.js';
import { completeRequest } from '../format/model-request-writer.js';
import { REPLAY_SINK, type Observation } from '../format/tracing.js';
import { runObservers } from './observers.js';

/** Prompts are sent as what follows one of the latest. */
const REMEMBERED_PROMPTS = 32;

interface ReplaySinks extends Sinks {
  [REPLAY_SINK]: { observe(observation: Observation): void };
}

/** An edge may hand a node what cannot be stored, and looking on must not fail the run. */
function shown(value: unknown): Json {
  try {
    return encodePayload(value, 'The value');
  } catch {
    return '(a value that cannot be stored)';
  }
}

export function interceptors(): WorkflowInterceptors {
  const sink = proxySinks<ReplaySinks>()[REPLAY_SINK];
  let prompts: string[] = [];
  runObservers.push({
    nodeStarted: (visit, input) => sink.observe({ type: 'nodeStarted', visit, input: shown(input) }),
    nodeEnded(visit, result, storage) {
      const outcome = result.ok ? { ...result, value: shown(result.value) } : result;
      sink.observe({ type: 'nodeEnded', visit, outcome, storage: storage() });
    },
    modelCalled(site, call) {
      sink.observe({ type: 'model', site, model: call.model, request: completeRequest(call, prompts) });
      prompts = [call.transcript.hash, ...prompts].slice(0, REMEMBERED_PROMPTS);
    },
    toolCalled: (site, tool, args) => sink.observe({ type: 'tool', site, tool, args }),
  });
  return {
    internals: [
      {
        concludeActivation(input, next) {
          const output = next(input);
          sink.observe({ type: 'commands', commands: output.commands });
          return output;
        },
      },
    ],
  };
}
