// What a team knows during one visit. It is a local key, so it continues as new and never reaches business storage.
import { AgentError, createStorageKey, type Context, type StorageKey } from '../graph/kit.js';
import type { TeamMember, TeamTurn, TeamView } from './protocol.js';

interface Entries<State> {
  path: string;
  task: string;
  instructions: string;
  turns: number;
  history: readonly TeamTurn[];
  notes: readonly string[];
  lastResult: string;
  state: State;
}

const REMEMBERED_TURNS = 8;

export class TeamLog<State> {
  readonly key: StorageKey<Entries<State>>;
  /** Resolves when the asynchronous tool that has the state is done with it. */
  private busy: Promise<void> | undefined;

  constructor(
    readonly team: string,
    readonly members: readonly TeamMember[],
    private readonly maxTurns: number,
  ) {
    // With one name for all, a team that is a member would hide the outer team's log, and report its turn to itself.
    this.key = createStorageKey(`polder.team.${team}`);
  }

  open(start: Pick<Entries<State>, 'path' | 'task' | 'instructions' | 'state'>, { storage }: Context): void {
    storage.set(this.key, { ...start, turns: 0, history: [], notes: [], lastResult: '' });
  }

  read({ storage }: Context): Entries<State> {
    return storage.getValue(this.key);
  }

  private update(ctx: Context, change: (entries: Entries<State>) => Partial<Entries<State>>): void {
    const entries = this.read(ctx);
    ctx.storage.set(this.key, { ...entries, ...change(entries) });
  }

  view(ctx: Context): TeamView<State> {
    const { task, instructions, history, notes, turns, state } = this.read(ctx);
    return { task, instructions, members: this.members, history, notes, turnsLeft: this.maxTurns - turns, state };
  }

  keepState({ state }: TeamView<State>, ctx: Context): void {
    this.update(ctx, () => ({ state }));
  }

  /**
   * Lends the state to a protocol's tool, and keeps its changes. Work that is synchronous stays so, since a promise
   * more would change the order of the commands that histories hold.
   */
  withState(ctx: Context, work: (team: TeamView<State>) => unknown): unknown {
    // Under `parallelTools`, two calls would each change a copy, and the later one would overwrite the other's change.
    if (this.busy) return this.busy.then(() => this.withState(ctx, work));
    const team = this.view(ctx);
    const keep = (value: unknown): unknown => {
      this.keepState(team, ctx);
      return value;
    };
    const result = work(team);
    if (typeof (result as Partial<Promise<unknown>> | undefined)?.then !== 'function') return keep(result);
    const kept = Promise.resolve(result).then(keep);
    const release = (): void => {
      this.busy = undefined;
    };
    this.busy = kept.then(release, release);
    return kept;
  }

  addNote(note: string, ctx: Context): void {
    this.update(ctx, ({ notes }) => ({ notes: [...notes, note].slice(-REMEMBERED_TURNS) }));
  }

  addTurn(turn: TeamTurn, ctx: Context): void {
    this.update(ctx, ({ history, lastResult }) => ({
      history: [...history, turn].slice(-REMEMBERED_TURNS),
      lastResult: turn.result ?? lastResult,
      notes: [],
    }));
  }

  spendTurn(ctx: Context): void {
    this.update(ctx, ({ turns }) => ({ turns: turns + 1 }));
    this.failIfOverrun(ctx);
  }

  /** Called again on the way out: if a member under `attempt()` overran, its failure was caught, and the team would answer. */
  failIfOverrun(ctx: Context): void {
    const { turns, path } = this.read(ctx);
    if (turns <= this.maxTurns) return;
    throw new AgentError(
      'TurnLimitReached',
      `Team "${this.team}" has used its ${this.maxTurns} turns without an answer. Raise its maxTurns, or read the trace to see where they went.`,
      { node: path },
    );
  }
}
