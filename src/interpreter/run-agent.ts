// The interpreter's entry: one agent, from its input or from saved state.
import { unwrap } from '../core/failure.js';
import type { JsonObject } from '../core/json.js';
import { validate } from '../core/schema.js';
import { NO_USAGE } from '../core/usage.js';
import { encodeValue } from '../core/values.js';
import { FLAG } from '../format/flags.js';
import { EVENT_LIFE_MS } from '../format/limits.js';
import type { RunState } from '../format/state.js';
import { refuseProblems, structuralProblems } from '../graph/validate.js';
import { system } from '../prompt/messages.js';
import { Transcript } from '../prompt/transcript.js';
import { enter } from './enter.js';
import { throwIfOverrun } from './hand-over.js';
import type { Place } from './place.js';
import type { Run } from './run.js';
import { StateReader, Suspension } from './saved-state.js';
import { MessageLog, SessionState, toolDefinitions } from './session-state.js';
import { takeStartValues } from './start-values.js';
import { Store } from './store.js';
import { Visit } from './visit.js';

/** `storage` takes the place of that in the run's settings. */
export type RunStart =
  { input: unknown; storage?: JsonObject } | { state: RunState; transcripts: readonly Transcript[] };
/** `store` is for tests to look at. */
export type RunProgress = { output: unknown; store: Store } | { state: RunState };

function rootPlace(run: Run): Place {
  const { model = run.settings.defaultModel, params = {}, systemPrompt } = run.agent;
  const tools = toolDefinitions(run.agent.tools);
  const transcript = Transcript.empty.append(systemPrompt ? [system(systemPrompt)] : [], run.effects.now());
  return {
    run,
    session: new SessionState(new MessageLog(transcript), { model, params, tools }, tools),
    store: new Store(),
    locals: new Map(),
    guards: [],
    iterations: { count: 0 },
    meter: { total: NO_USAGE },
    portable: true,
    byModel: run.settings.ledger?.byModel,
  };
}

function saveState(suspension: Suspension, root: Visit, { run, session, store, iterations }: Place): RunState {
  const { agentInput, usage, trace, lastMessageId, settings, effects, ledger, carriedSaga } = run;
  const carriesLedger = settings.format >= 2 || effects.decide(FLAG.carriesLedger, true);
  // A turn is a time, and its mailbox has long forgotten one that is so old.
  const eventTurns = [...run.eventTurns].filter(([, turn]) => turn > effects.now() - 2 * EVENT_LIFE_MS);
  return {
    agentInput,
    root: root.save(),
    frames: suspension.frames,
    session: suspension.saveSession(session.mark()),
    links: suspension.links,
    iterations: iterations.count,
    storage: store.save(),
    usage,
    trace,
    lastMessageId,
    ...(run.turns.saved && { turns: run.turns.saved }),
    ...(carriesLedger && { ledger: ledger.book.save() }),
    ...(carriedSaga && { saga: { visit: carriedSaga.save(), path: carriedSaga.path } }),
    ...(run.caller !== undefined && { caller: run.caller }),
    ...(eventTurns.length > 0 && { eventTurns }),
  };
}

function restoreState(
  state: RunState,
  transcripts: readonly Transcript[],
  { run, session, store, iterations, meter }: Place,
): StateReader {
  const reader = new StateReader(state.frames, transcripts);
  const { agentInput, usage, trace, lastMessageId } = state;
  Object.assign(run, { agentInput, usage, trace, lastMessageId });
  run.turns.saved = state.turns;
  session.restore(reader.session(state.session, session));
  store.apply(state.storage);
  run.store = store;
  for (const [mailbox, turn] of state.eventTurns ?? []) run.eventTurns.set(mailbox, turn);
  iterations.count = state.iterations;
  meter.total = usage.total;
  return reader;
}

/** Runs until the agent ends, or until Effects asks it to suspend. */
export async function runAgent(run: Run, start: RunStart): Promise<RunProgress> {
  const { name, strategy, input: inputSchema, output: outputSchema } = run.agent;
  refuseProblems(`Agent "${name}"`, structuralProblems(run.agent));
  const place = rootPlace(run);
  if ('state' in start) {
    const { ledger, caller, saga } = start.state;
    run.ledger.book.restore(ledger);
    run.caller = caller;
    run.carriedSaga = saga && Visit.restore(saga.visit, saga.path);
  } else {
    takeStartValues(run, place.store, start.storage);
    run.store = place.store;
  }
  run.ledger.isOpen = true;
  void run.ledger.catchUp();
  const root = 'state' in start ? Visit.restore(start.state.root, strategy.name) : Visit.root(strategy.name);
  let output: unknown;
  try {
    if ('state' in start) {
      output = await enter(strategy, undefined, root, place, restoreState(start.state, start.transcripts, place));
    } else {
      throwIfOverrun(run);
      const input = unwrap(
        await validate(inputSchema, start.input, 'InvalidInput', `Invalid input for agent "${name}"`),
      );
      run.agentInput = encodeValue(input, "The agent's input");
      output = await enter(strategy, input, root, place);
    }
  } catch (thrown) {
    if (thrown instanceof Suspension) return { state: saveState(thrown, root, place) };
    throw thrown;
  }
  if (outputSchema)
    output = unwrap(await validate(outputSchema, output, 'InvalidOutput', `Invalid output of agent "${name}"`));
  return { output, store: place.store };
}
