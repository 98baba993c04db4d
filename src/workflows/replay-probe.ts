// An interceptor module that only a replay's bundle holds. It hands out what the code does.
import { proxySinks, type Sinks, type WorkflowInterceptors } from '@temporalio/workflow';
import { completeRequest } from '../format/model-request-writer.js';
import { observedValue, REPLAY_SINK, type Observation } from '../format/observations.js';
import { runObservers } from './observers.js';

/** Prompts are sent as what follows one of the latest. */
const REMEMBERED_PROMPTS = 32;

interface ReplaySinks extends Sinks {
  [REPLAY_SINK]: { observe(observation: Observation): void };
}

export function interceptors(): WorkflowInterceptors {
  const sink = proxySinks<ReplaySinks>()[REPLAY_SINK];
  let prompts: string[] = [];
  runObservers.push({
    nodeStarted: (visit, input) => sink.observe({ type: 'nodeStarted', visit, input: observedValue(input) }),
    nodeEnded(visit, result, storage) {
      const outcome = result.ok ? { ...result, value: observedValue(result.value) } : result;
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
