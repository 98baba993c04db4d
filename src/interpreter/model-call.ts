import { AgentError, unwrap } from '../core/failure.js';
import type { Budget, Usage } from '../core/usage.js';
import type { AssistantMessage } from '../prompt/messages.js';
import type { Transcript } from '../prompt/transcript.js';
import { Allowance, tighterBudget } from './allowance.js';
import type { Effects, LiveFrame, ModelCall } from './effects.js';
import type { Place } from './place.js';
import type { Reservation } from './reservations.js';
import type { SessionSettings } from './session-state.js';
import type { Visit } from './visit.js';

/** In this round a call's retries may use all that is left, so that they end with the provider's error. */
const LAST_ROUND = 3;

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

/** JSON, and what a model says when it was to call a tool, are for no reader. */
function audienceOf({ params: { responseFormat, toolChoice } }: ModelCall, place: Place): Place['audience'] {
  const mustCall = toolChoice === 'required' || typeof toolChoice === 'object';
  return responseFormat || mustCall ? 'server' : place.audience;
}

/** One model call, within the budget and counted in the usage. */
export async function callModel(asked: ModelTurn, visit: Visit, place: Place, round = 1): Promise<AssistantMessage> {
  const { run, meter, shielded } = place;
  const { allowance } = run;
  const { estimates, reservations } = allowance;
  const room = (): Budget | undefined => (shielded ? undefined : allowance.room(run.usage.total));
  const call = toModelCall(asked, place);
  const turn = run.effects.beforeCall();
  if (turn) await turn;
  const isHeldUp = (): boolean => !shielded && allowance.isHeldUp(run.usage.total);
  let estimate: Budget = {};
  let reserved: Reservation | undefined;
  // A sub-agent may take its share while this call waits for others.
  do {
    reserved?.release();
    while (isHeldUp()) await allowance.nextRelease();
    run.throwIfCancelled();
    if (!shielded) reserved = reservations.reserve(() => (estimate = room() ? estimates.of(call) : {}));
    if (reserved?.turn) await reserved.turn;
  } while (isHeldUp() || run.effects.cancellation());

  let result;
  try {
    const short = !shielded && allowance.exhausted(run.usage.total);
    if (short) {
      await allowance.refresh(short, visit.path);
      const still = allowance.exhausted(run.usage.total);
      if (still) throw allowance.refusal(run.usage.total, still);
    }

    // Counted before it is made, so that branches cannot pass the limit together.
    run.spend(meter, visit.path, call.model, { modelCalls: 1 });
    const site = run.site(
      visit,
      asked.id,
      [call.model, call.transcript.hash, call.tools, call.params],
      audienceOf(call, place),
    );
    for (const observer of run.effects.observers) observer.modelCalled?.(site, call);
    const lost = (usage: Usage): void => run.spend(meter, visit.path, call.model, usage);
    const left = room();
    // Its retries may use what it has set aside. For more, it comes back and takes its turn again.
    const own = left && (round < LAST_ROUND ? tighterBudget(left, estimate) : left);
    result = await run.effects.callModel(site, call, { room: own, lost }, asked.onFrame);
    count(call, result, visit, place);
  } finally {
    reserved?.release();
    if (reservations.isIdle) estimates.endFanOut();
  }

  // The worker gave up its retries for the budget's sake. If nothing is left, the check above fails the run.
  if (
    !result.ok &&
    result.error.code === 'BudgetExceeded' &&
    room() &&
    (round < LAST_ROUND || allowance.exhausted(run.usage.total))
  )
    return callModel({ ...asked, id: `${asked.id}~more` }, visit, place, round + 1);
  return unwrap(result);
}

function count(call: ModelCall, result: Awaited<ReturnType<Effects['callModel']>>, visit: Visit, place: Place): void {
  const { run, meter, shielded } = place;
  const answeredBy = (result.ok && result.value.model) || call.model;
  const usage = result.ok ? result.value.usage : result.usage;
  if (answeredBy !== call.model) {
    run.spend(meter, visit.path, call.model, { modelCalls: -1 });
    run.spend(meter, visit.path, answeredBy, { modelCalls: 1 });
  }
  if (usage) run.spend(meter, visit.path, answeredBy, usage);
  if (usage && run.allowance.room(run.usage.total)) run.allowance.estimates.learn(call, usage);
  if (result.ok && !shielded && run.allowance.limitsCost && usage?.cost === undefined)
    throw Allowance.unpriced(answeredBy);
}
