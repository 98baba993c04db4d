// Undoes what a node did, newest first, unless the node completes.
import { blame } from '../../core/blame.js';
import { AgentError } from '../../core/failure.js';
import type { Schema } from '../../core/schema.js';
import { preview, shorten } from '../../core/text.js';
import { copyValue, decodeValue } from '../../core/values.js';
import { FLAG } from '../../format/flags.js';
import { isWithin } from '../../format/ids.js';
import { ANY_TOOL, applyOutcome, applyUndo, type StoredEntry } from '../../format/ledger.js';
import type { ActivityTool } from '../../graph/tool.js';
import type { CallSite } from '../effects.js';
import type { Place } from '../place.js';
import type { Run } from '../run.js';
import { Suspension } from '../saved-state.js';
import type { Visit } from '../visit.js';
import { refuseUndoneSaga, verifyEntry } from './write.js';

const CHOICES = ['retry', 'undone', 'leave', 'stop'] as const;
type Choice = (typeof CHOICES)[number];

const MAX_NAMED_ENTRIES = 20;

const describeChoice = (): Record<string, unknown> => ({ type: 'string', enum: [...CHOICES] });

const choiceSchema: Schema<Choice> = {
  '~standard': {
    version: 1,
    vendor: 'polder',
    jsonSchema: { input: describeChoice, output: describeChoice },
    validate(given) {
      const value = CHOICES.find((choice) => choice === given);
      return value ? { value } : { issues: [{ message: `Answer one of: ${CHOICES.join(', ')}` }] };
    },
  },
};

function hasEffect({ status, doubt }: StoredEntry): boolean {
  return status === 'done' || doubt !== undefined;
}

function named(entries: readonly StoredEntry[]): string[] {
  return entries.slice(0, MAX_NAMED_ENTRIES).map(({ tool, node, id }) => `${tool} at ${node} (${id})`);
}

/** The entry that a question is about, if a saga asks it. */
export function entryAskedAbout(question: string): string | undefined {
  return /^The saga .* cannot undo .*?, entry (\w+): /s.exec(question)?.[1];
}

class Unwinding {
  readonly undone: StoredEntry[] = [];
  /** Those that have no `undo`, that a person has left, and that were not come to. */
  readonly standing: StoredEntry[] = [];

  constructor(
    private readonly run: Run,
    private readonly visit: Visit,
  ) {}

  async undoAll(): Promise<void> {
    const { ledger } = this.run;
    await ledger.adopt(this.visit.id);
    const inside = ledger.book.all().filter((entry) => !entry.outstanding && isWithin(entry.visit, this.visit.id));
    let stopped = false;
    for (const entry of inside.filter((one) => hasEffect(one) && !one.repeated).reverse()) {
      if (!stopped && !entry.left) stopped = (await this.resolve(entry)) === 'stop';
      if (hasEffect(entry)) this.standing.push(entry);
      else if (entry.status === 'undone') this.undone.push(entry);
    }
  }

  /** Goes on until the entry has no effect, is passed over, or a person says to stop. */
  private async resolve(entry: StoredEntry): Promise<'stop' | undefined> {
    while (hasEffect(entry) && !entry.left) {
      const problem = await this.tryToUndo(entry);
      if (problem === undefined) continue;
      const { choice, by } = await this.ask(entry, problem);
      if (choice === 'stop') return 'stop';
      if (choice === 'leave') entry.left = true;
      if (choice === 'undone') {
        await this.run.effects.ledger.recordUndone(this.site(entry), entry, by);
        this.run.ledger.settle(entry, { undone: true }, by);
      }
    }
    return undefined;
  }

  private site({ id }: StoredEntry): CallSite {
    return this.run.site(this.visit, this.visit.nextCallId(), ['undo', id]);
  }

  /** Gives the reason why a person is needed, if one is. */
  private async tryToUndo(entry: StoredEntry): Promise<string | undefined> {
    if (entry.tool === ANY_TOOL)
      return `not all that the sub-agent at ${entry.node} did can be read. Check what it did`;
    const { toolNamed, undo } = this.run.effects.ledger;
    const site = this.site(entry);
    const tool = toolNamed(entry.tool);
    const hasUndo = this.run.effects.decide(FLAG.undoes(site.id), tool?.undoes === true);
    if (!hasUndo && tool && entry.effect === 'idempotent') {
      entry.left = true;
      return undefined;
    }

    const isInDoubt = (): boolean => entry.doubt === 'threw' || entry.doubt === 'cutOff';
    if (isInDoubt() && tool && entry.effect === 'idempotent') await this.repeat(tool, entry);
    if (isInDoubt()) await verifyEntry(this.run, site, entry);
    if (isInDoubt()) return 'it may or may not have taken effect. If you can find out, settle the entry';
    if (!hasEffect(entry)) return undefined;
    if (!hasUndo) return 'it has no undo';
    if (entry.args === undefined || !entry.result?.ok)
      return 'its undo needs arguments and a result that the run does not have';

    const { outcome, result } = await undo(site, entry);
    applyUndo(entry, outcome);
    this.run.ledger.changed(entry);
    return result.ok ? undefined : `its undo failed: ${shorten(result.error.message, 1_000)}`;
  }

  /** The same key makes it the same effect, and gives the result that `undo` needs. */
  private async repeat(tool: ActivityTool, entry: StoredEntry): Promise<void> {
    if (entry.args === undefined) return;
    await this.run.effects.callTool({ ...this.site(entry), key: entry.id }, tool, entry.args, {
      knows: this.run.ledger.book.latestKnown,
      awaitOnCancel: true,
      ended: ({ outcome, result }) => {
        applyOutcome(entry, outcome, result);
        this.run.ledger.changed(entry);
        return undefined;
      },
    });
  }

  private async ask(entry: StoredEntry, problem: string): Promise<{ choice: Choice; by?: string }> {
    const { run, visit } = this;
    const question =
      `The saga ${visit.path} cannot undo ${entry.tool} ${preview(decodeValue(entry.args))}, entry ${entry.id}: ${problem}. ` +
      'Or answer "retry", "undone" if you have reversed it yourself, "leave" to keep it and undo the calls before it, or "stop" to keep them all.';
    // With the count of resets, so that an answer from before a resume is not taken for this question's.
    const subject = ['saga', entry.id, run.ledger.book.known.length];
    const site = run.site(visit, run.requestId(visit.nextCallId(), subject), subject);
    const asking = run.effects.cancellable(() => run.effects.ask(site, { question, answer: choiceSchema }));
    let wasSettled = false;
    run.ledger.onSettled.set(entry.id, () => {
      wasSettled = true;
      asking.cancel();
    });
    try {
      const { result, by } = await asking.result;
      return { choice: result.ok ? (result.value as Choice) : 'stop', by };
    } catch {
      return { choice: wasSettled ? 'retry' : 'stop' };
    } finally {
      run.ledger.onSettled.delete(entry.id);
    }
  }
}

/** The saga's own failure, which also says what still stands. */
function withStanding(thrown: unknown, visit: Visit, standing: readonly StoredEntry[]): AgentError {
  const error = blame(thrown, visit.path);
  const note = ` Not undone: ${named(standing).join(', ')}.`;
  if (standing.length === 0 || error.message.endsWith(note)) return error;
  const noted = new AgentError(error.code, error.message + note, { node: error.node, cause: error });
  noted.stack = error.stack;
  return noted;
}

/** Gives the entries that still stand. */
async function undoWrites(run: Run, visit: Visit): Promise<readonly StoredEntry[]> {
  const unwinding = new Unwinding(run, visit);
  await unwinding.undoAll();
  const { undone, standing } = unwinding;
  const data = { undone: undone.length, notUndone: named(standing) };
  if (undone.length + standing.length > 0)
    run.effects.journal({ type: 'custom', visit: visit.id, name: 'polder.saga', data });
  return standing;
}

/** For a run that ends with `thrown` while it continues as new. Nothing is in flight then. Gives what to throw. */
export async function undoCarriedSaga(run: Run, visit: Visit, thrown: unknown): Promise<unknown> {
  run.carriedSaga = undefined;
  run.ledger.book.openSagas.push(visit.id);
  run.active.add(visit);
  try {
    const standing = await run.effects.shielded(() => undoWrites(run, visit));
    return run.effects.cancellation() ?? withStanding(thrown, visit, standing);
  } finally {
    run.active.delete(visit);
  }
}

export function runSaga(body: () => unknown, visit: Visit, { run }: Place): Promise<unknown> {
  const { effects, ledger } = run;
  const { openSagas, failedSagas } = ledger.book;
  const finish = ledger.begin('saga', visit.id);
  openSagas.push(visit.id);
  run.carriedSaga = undefined;
  function close(): void {
    openSagas.splice(openSagas.indexOf(visit.id), 1);
    failedSagas.delete(visit.id);
    finish();
  }

  async function work(): Promise<unknown> {
    const output = copyValue(await body(), "The node's output");
    await ledger.catchUp();
    run.throwIfCancelled();
    refuseUndoneSaga(run, visit.id);
    return output;
  }

  async function unwind(stopWork: () => void): Promise<readonly StoredEntry[]> {
    failedSagas.add(visit.id);
    // A node may fail beside a write that it has not awaited. To cancel that would leave its outcome unknown.
    await ledger.untilNone((other) => other.kind === 'write' && isWithin(other.visit, visit.id));
    stopWork();
    await ledger.untilNone(
      (other) => isWithin(other.visit, visit.id) && (other.kind !== 'saga' || other.visit !== visit.id),
    );
    return undoWrites(run, visit);
  }

  return effects.awaited(async () => {
    const working = effects.cancellable(work);
    try {
      const output = await working.result;
      close();
      return output;
    } catch (thrown) {
      // It stays open, so that its entries are carried over whole.
      if (thrown instanceof Suspension && !effects.cancellation()) {
        run.carriedSaga = visit;
        finish();
        throw thrown;
      }
      run.carriedSaga = undefined;
      const standing = await effects.shielded(() => unwind(() => working.cancel())).finally(close);
      run.throwIfCancelled();
      throw withStanding(thrown, visit, standing);
    }
  });
}
