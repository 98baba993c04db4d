// Runs one node of any kind.
import { andThen, settle } from '../core/awaitable.js';
import { blame } from '../core/blame.js';
import { AgentError, errorOf, failureOf, isRecoverable, markAsSubAgentsOwn, type Result } from '../core/failure.js';
import { hashJson } from '../core/hash.js';
import { placedUnder, type Budget, type RunUsage } from '../core/usage.js';
import { copyValue, encodePayload } from '../core/values.js';
import { FLAG } from '../format/flags.js';
import type { AgentDefinition } from '../graph/agent-definition.js';
import type { GraphNode, NodeDefinition } from '../graph/node.js';
import { tighterBudget } from './allowance.js';
import { NodeContext } from './context.js';
import { unwrittenKey } from './contracts.js';
import { runFork } from './fork.js';
import { GraphRun } from './graph-run.js';
import { runSaga } from './ledger/saga.js';
import { SubAgentAccount } from './ledger/sub-agent.js';
import { addressedTo, type Place } from './place.js';
import type { Reservation } from './reservations.js';
import { codeChanged, Suspension, type StateReader } from './saved-state.js';
import { storeName } from './storage.js';
import type { Visit } from './visit.js';

/**
 * Gives the node's output, or a promise of it. With `saved`, the node is re-entered at the position
 * that it holds, and `input` means nothing.
 */
export function enter(node: GraphNode, input: unknown, visit: Visit, place: Place, saved?: StateReader): unknown {
  const { run } = place;
  const { observers } = run.effects;
  const ended = (result: Result<unknown>): void => {
    for (const observer of observers) observer.nodeEnded?.(visit.id, result, () => place.store.shared());
  };
  run.throwIfCancelled();
  run.active.add(visit);
  run.effects.reenacting?.entered(node, visit, place);
  return settle(
    () => {
      if (saved) return evaluate(node, input, visit, place, saved);
      run.moved = true;
      // A deploy may have taken the saga away.
      run.carriedSaga = undefined;
      run.effects.journal({ type: 'node', visit: visit.id });
      for (const observer of observers) observer.nodeStarted?.(visit.id, input);
      return evaluateInTurn(node, input, visit, place);
    },
    (returned) => {
      const value = copyValue(returned, "The node's output");
      run.active.delete(visit);
      ended({ ok: true, value });
      return value;
    },
    (thrown) => {
      run.active.delete(visit);
      if (thrown instanceof Suspension) throw thrown;
      const cancellation = run.effects.cancellation();
      const error = blame(cancellation ? new AgentError('Cancelled', 'The node was cancelled.') : thrown, visit.path);
      ended({ ok: false, error: failureOf(error) });
      throw cancellation ?? error;
    },
  );
}

/** Branches that one pause held would all compute in the next task, so each asks again. In format 1 none did. */
function evaluateInTurn(node: GraphNode, input: unknown, visit: Visit, place: Place): unknown {
  const { run } = place;
  const pause = run.effects.beforeNode(visit.id);
  return pause ? evaluateAfter(pause, node, input, visit, place) : evaluateEdited(node, input, visit, place);
}

function evaluateAfter(wait: Promise<void>, node: GraphNode, input: unknown, visit: Visit, place: Place): unknown {
  const { run } = place;
  return wait.then(() => {
    run.throwIfCancelled();
    return (run.settings.format >= 2 ? evaluateInTurn : evaluateEdited)(node, input, visit, place);
  });
}

/** First stores what a person has set for this visit. */
function evaluateEdited(node: GraphNode, input: unknown, visit: Visit, place: Place): unknown {
  const { effects, ledger } = place.run;
  const reading = effects.ledger.goingBack?.beforeNode(ledger.book);
  if (reading) return evaluateAfter(reading, node, input, visit, place);
  ledger.book.edits.apply(visit.id, place);
  return evaluate(node, input, visit, place);
}

function evaluate(node: GraphNode, input: unknown, visit: Visit, around: Place, saved?: StateReader): unknown {
  const { definition, name } = node;
  // A sub-agent reports to its parent, wherever it stands.
  const { audience = definition.kind === 'subAgent' ? 'server' : undefined } = node.annotations;
  const place = addressedTo(audience, around);
  place.run.computing = visit;
  if (saved && ['function', 'subAgent', 'parallel'].includes(definition.kind)) throw codeChanged(`inside "${name}"`);
  switch (definition.kind) {
    case 'function':
      return definition.contract
        ? runUnderContract(definition, input, visit, place)
        : definition.run(input, new NodeContext(visit, place, enter));
    case 'transform':
      return andThen(evaluate(definition.inner, input, visit, place, saved), (output) =>
        definition.map(output, new NodeContext(visit, place, enter)),
      );
    case 'attempt':
      return runAttempt(definition.inner, input, visit, place, saved);
    case 'saga':
      return runSaga(() => evaluate(definition.inner, input, visit, place, saved), visit, place);
    case 'subAgent':
      return runSubAgent(definition.agent, input, visit, place);
    case 'graph':
      return new GraphRun(name, definition, visit, place, enter).run(input, saved);
    case 'parallel':
    case 'map':
      return runFork(name, definition, input, visit, place, enter, saved);
  }
}

function runUnderContract(
  { run, contract = {} }: Extract<NodeDefinition, { kind: 'function' }>,
  input: unknown,
  visit: Visit,
  place: Place,
): unknown {
  const guarded = { ...place, guards: [...place.guards, { contract, path: visit.path }] };
  return andThen(run(input, new NodeContext(visit, guarded, enter)), (output) => {
    const unwritten = contract.writes?.find((key) => place.store.get(storeName(place, key)) === undefined);
    if (unwritten) throw unwrittenKey(unwritten.name);
    return output;
  });
}

async function runAttempt(
  inner: GraphNode,
  input: unknown,
  visit: Visit,
  place: Place,
  saved?: StateReader,
): Promise<Result<unknown>> {
  const { run, session } = place;
  const before = saved ? saved.session(saved.takeFrame('attempt', inner.name).before, session) : session.mark();
  try {
    return { ok: true, value: copyValue(await evaluate(inner, input, visit, place, saved), "The node's output") };
  } catch (thrown) {
    if (thrown instanceof Suspension)
      throw thrown.addFrame({ kind: 'attempt', name: inner.name, before: thrown.saveSession(before) });
    run.throwIfCancelled();
    const error: unknown = blame(thrown, visit.path);
    if (!isRecoverable(error)) throw error;
    session.restore(before);
    run.effects.journal({ type: 'caught', visit: visit.id, error: failureOf(error) });
    return { ok: false, error: failureOf(error) };
  }
}

async function runSubAgent(
  agent: AgentDefinition,
  given: unknown,
  visit: Visit,
  { run, meter, lane, shielded, byModel, audience }: Place,
): Promise<unknown> {
  const input = encodePayload(given, `The input of agent "${agent.name}"`);
  const site = run.site(visit, visit.nextCallId(), ['agent', agent.name, input], audience);
  const { allowance, ledger } = run;
  const remaining = (): Budget => (shielded ? {} : allowance.remaining(run.usage.total));
  const share = (): Budget => (shielded ? {} : tighterBudget(remaining(), agent.budget));
  const isHeldUp = (): boolean => !shielded && allowance.isHeldUp(run.usage.total, share());
  let reserved: Reservation | undefined;
  // Another sub-agent may take its share while this one waits for model calls.
  do {
    reserved?.release();
    while (isHeldUp()) await allowance.nextRelease();
    run.throwIfCancelled();
    reserved = allowance.reservations.reserveAll(share);
    if (reserved.turn) await reserved.turn;
  } while (isHeldUp() || run.effects.cancellation());
  const release = allowance.hold(share());
  reserved.release();
  const account = new SubAgentAccount(ledger, visit, lane);
  let result: Result<unknown>;
  let usage: RunUsage | undefined;
  try {
    // That also stops a sub-agent from before a reset, which still has this one's id.
    for (let reading = ledger.catchUp(); reading; reading = ledger.catchUp()) await reading;
    // Not from the input: a replay compares the sub-agent's id, and an edited prompt must not break it.
    const scope = hashJson([run.settings.scope, site.id]);
    const hasLost = ledger.races.lostBranchAround(visit.id) !== undefined;
    const { barred } = run.turns;
    const inheritance = {
      ...ledger.book.inheritanceAt(visit.id, hasLost),
      byModel,
      ...(barred.length > 0 && { barred }),
    };
    result = await run.effects.callAgent(site, {
      agent,
      input,
      scope,
      budget: remaining(),
      ledger: inheritance,
      caller: run.caller,
      account,
      used: (reported) => (usage = reported),
    });
  } finally {
    if (usage) run.absorb(meter, placedUnder(visit.path, usage));
    // For one that never started.
    account.close({ entries: [], complete: true });
    release();
  }
  if (result.ok) return result.value;
  const { code, node } = result.error;
  const error = errorOf({ ...result.error, node: node && `${visit.path}/${node}` });
  const isOurs = !shielded && (allowance.exhausted(run.usage.total) !== undefined || allowance.lacksPrices(error));
  if (code === 'BudgetExceeded' && run.effects.decide(FLAG.ownBudget(site.id), !isOurs)) markAsSubAgentsOwn(error);
  throw error;
}
