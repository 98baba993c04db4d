// The `Effects` of a run that is re-enacted: the record's until that has run out, and from then on the world's.
import type { Effects, ParentLink } from '../effects.js';
import type { Run } from '../run.js';
import { recordedCalls } from './recorded-calls.js';
import { recordedWaits } from './recorded-waits.js';
import type { Reenactment } from './reenactment.js';

/** For as long as the record plays. `run` is the one that is given these effects. */
export function recordedEffects(reenactment: Reenactment, live: Effects, run: () => Run): Effects {
  const { playback, recording } = reenactment;
  const calls = recordedCalls(reenactment, live, run);
  const { callModel, callTool, callAgent, recall, verify, undo, recordUndone, write } = calls;
  const { parent, goingBack } = live.ledger;
  const ask: ParentLink['ask'] = (...args) => playback.hold((parent as ParentLink).ask(...args));
  return {
    ...live,
    ...recordedWaits(reenactment, live),
    callModel,
    callTool,
    callAgent,
    reenacting: { write, entered: (node, visit, place) => reenactment.entered(node, visit, place) },
    ledger: {
      ...live.ledger,
      recall,
      verify,
      undo,
      recordUndone,
      parent: parent && { ask, tell: (message) => parent.tell(message) },
      // What the past has to say of an entry counts only once the record has brought that entry up to date.
      goingBack: goingBack && {
        catchUp: (book) => (calls.isWriting ? playback.hold(goingBack.catchUp(book)) : undefined),
        beforeNode: () => undefined,
        until: (holds) => goingBack.until(holds),
        untilStalled: (isWanted) => goingBack.untilStalled(isWanted),
        inThisScope: () => goingBack.inThisScope(),
      },
    },
    now: () => playback.now,
    journal(event) {
      playback.noteMove();
      live.journal({ ...event, again: playback.now });
    },
    extension: () => Promise.resolve(recording.extension),
    beforeNode: (visit) => playback.hold(live.beforeNode(visit)),
    beforeCall: () => undefined,
    wantsToSuspend: () => false,
  };
}

/** Effects whose parts are looked up on each use, in `live` unless a record plays. */
export class SwitchedEffects {
  readonly effects: Effects;
  private playing: { reenactment: Reenactment; effects: Effects } | undefined;

  constructor(private readonly live: Effects) {
    const current = (): Effects =>
      this.playing && !this.playing.reenactment.playback.isOver ? this.playing.effects : live;
    const ledger = new Proxy(live.ledger, { get: (_live, name) => current().ledger[name as never] });
    this.effects = new Proxy(live, { get: (_live, name) => (name === 'ledger' ? ledger : current()[name as never]) });
  }

  /** Call it before the run starts. */
  play(reenactment: Reenactment, run: Run): void {
    this.playing = { reenactment, effects: recordedEffects(reenactment, this.live, () => run) };
  }
}
