import { AgentError, unwrap } from '../core/failure.js';
import type { AssistantMessage } from '../prompt/messages.js';
import type { Transcript } from '../prompt/transcript.js';
import type { LiveFrame, ModelCall } from './effects.js';
import type { Place } from './place.js';
import type { SessionSettings } from './session-state.js';
import type { Visit } from './visit.js';

export interface ModelTurn {
  readonly id: string;
  readonly transcript: Transcript;
  readonly settings: SessionSettings;
  readonly onFrame?: (frame: LiveFrame) => void;
}

function toModelCall({ transcript, settings }: ModelTurn, place: Place): ModelCall {
  const model = place.run.settings.model ?? settings.model;
  if (!model) {
    throw new AgentError(
      'InvalidGraph',
      'No model is set. Give the agent or the subgraph a model, such as "openai/gpt-5".',
    );
  }
  const tools = settings.tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  const params = tools.length > 0 ? settings.params : { ...settings.params, toolChoice: undefined };
  return { model, transcript, tools, params };
}

/** One model call, within the budget and counted in the usage. */
export async function callModel(asked: ModelTurn, visit: Visit, place: Place): Promise<AssistantMessage> {
  const { run, meter } = place;
  const call = toModelCall(asked, place);
  const turn = run.effects.beforeCall();
  if (turn) await turn;
  while (!place.shielded && run.allowance.isHeldUp(run.usage.total)) await run.allowance.nextRelease();
  run.throwIfCancelled();
  const short = !place.shielded && run.allowance.exhausted(run.usage.total);
  if (short) {
    await run.allowance.refresh(short, visit.path);
    const still = run.allowance.exhausted(run.usage.total);
    if (still) throw run.allowance.refusal(run.usage.total, still);
  }
  // Counted before it is made, so that branches cannot pass the limit together.
  run.spend(meter, visit.path, call.model, { modelCalls: 1 });

  const site = run.site(visit, asked.id, [call.model, call.transcript.hash, call.tools, call.params]);
  for (const observer of run.effects.observers) observer.modelCalled?.(site, call);
  const result = await run.effects.callModel(site, call, asked.onFrame);

  const answeredBy = (result.ok && result.value.model) || call.model;
  const usage = result.ok ? result.value.usage : result.usage;
  if (answeredBy !== call.model) {
    run.spend(meter, visit.path, call.model, { modelCalls: -1 });
    run.spend(meter, visit.path, answeredBy, { modelCalls: 1 });
  }
  if (usage) run.spend(meter, visit.path, answeredBy, usage);
  if (result.ok && !place.shielded && run.allowance.limitsCost && usage?.cost === undefined) {
    throw new AgentError(
      'BudgetExceeded',
      `budget.cost cannot be kept, because the cost of a call to ${answeredBy} is unknown. Give the model's prices in polder.config.ts.`,
    );
  }
  return unwrap(result);
}
