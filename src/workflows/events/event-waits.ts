// A run's side of outside events: it asks a mailbox, and sleeps until that wakes it.
import { CancellationScope, condition, defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';
import { AgentError, errorOf } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import { FLAG } from '../../format/flags.js';
import { visitOfCall } from '../../format/ids.js';
import {
  addressHash,
  type EventAddress,
  type Publication,
  type PublishInput,
  type Take,
  type TakeInput,
  type TakeOutput,
} from '../../format/mailbox.js';
import { ACTIVITY, SIGNAL } from '../../format/names.js';
import type { CallSite, Effects, EventWait } from '../../interpreter/effects.js';
import { decide } from '../decide.js';
import { BOOKKEEPING, type Dispatcher } from '../dispatcher.js';
import { currentCancellation, explainOrRethrow, throwIfCancelled } from '../failures.js';

/** The waits of one run at one mailbox. Only the first asks, so that they get their events in order. */
interface Line {
  readonly waits: EventWait[];
  wakes: number;
}

function untilDeadline(holds: () => boolean, deadline: number): Promise<unknown> {
  return deadline === Infinity ? condition(holds) : condition(holds, Math.max(1, deadline - Date.now()));
}

/** For a condition, which is asked many times in one task. */
function noticesReset(call: string, askedIn: string): () => boolean {
  let known = { task: -1, isReset: false };
  return () => {
    const { historyLength: task, runId } = workflowInfo();
    if (!known.isReset && known.task !== task)
      known = { task, isReset: decide(FLAG.asksAgain(call, task), runId !== askedIn) };
    return known.isReset;
  };
}

export class EventWaits {
  private readonly lines = new Map<string, Line>();

  constructor(private readonly dispatcher: Dispatcher) {
    const wake = (place: string): void => {
      const line = this.lines.get(place);
      if (line) line.wakes++;
    };
    setHandler(defineSignal<[string]>(SIGNAL.wake), wake, {
      description: 'For mailboxes: there may be an event for this run.',
    });
  }

  async next(site: CallSite, wait: EventWait): ReturnType<Effects['nextEvent']> {
    const deadline = Date.now() + (wait.timeoutMs ?? Infinity);
    const place = addressHash(wait.address);
    const line = this.lines.get(place) ?? { waits: [], wakes: 0 };
    this.lines.set(place, line);
    line.waits.push(wait);
    try {
      const isFirst = (): boolean => line.waits[0] === wait;
      if (!isFirst()) await untilDeadline(isFirst, deadline);
      if (isFirst()) return await this.askUntil(deadline, site, wait, line);
      await this.dispatcher.awaited(() => this.take(site, site.id, wait.address), false);
      return undefined;
    } finally {
      line.waits.splice(line.waits.indexOf(wait), 1);
      if (line.waits.length === 0) this.lines.delete(place);
    }
  }

  /** The deadline only ends the sleep, and one more question follows it. So no event is on its way when the wait ends. */
  private async askUntil(
    deadline: number,
    site: CallSite,
    wait: EventWait,
    line: Line,
  ): ReturnType<Effects['nextEvent']> {
    const { address, turns } = wait;
    const place = addressHash(address);
    let setAside: string | undefined;
    for (let round = 0; ; round++) {
      const id = round === 0 ? site.id : `${site.id}~${round}`;
      const [wakes, waits] = [line.wakes, Date.now() < deadline];
      const take = {
        taker: wait.taker,
        after: turns.get(place) ?? 0,
        workflowId: workflowInfo().workflowId,
        waits,
        setAside,
      };
      const { event, forgotten, timedOut, runId } = await this.dispatcher.awaited(
        () => this.take(site, id, address, take),
        false,
      );
      if (forgotten) {
        const message = `The run has gone back to before an event of the topic ${preview(address.topic)} that is no longer kept. It takes no later one in its place: go back less far.`;
        throw new AgentError('InvalidHistory', message);
      }
      if (event) {
        const problem = wait.problemWith(event.value);
        turns.set(place, event.turn);
        if (!decide(FLAG.setsAside(id), problem !== undefined)) return event;
        setAside = problem ?? 'It did not fit the schema.';
        this.dispatcher.journal.add({
          type: 'caught',
          visit: visitOfCall(site.id),
          error: {
            code: 'InvalidInput',
            message: `The event ${preview(event.id)} is set aside. ${setAside}`,
            node: site.node,
          },
        });
        continue;
      }
      if (timedOut) return undefined;
      setAside = undefined;
      const isReset = noticesReset(id, runId);
      await this.dispatcher.journal.during({ kind: 'message', node: site.node, topic: address.topic }, () =>
        untilDeadline(() => line.wakes !== wakes || isReset(), deadline),
      );
    }
  }

  /** A cancel waits for the answer, and gives an event back. One that the run had before it went back may have had effects, and stays its own. */
  private async take(site: CallSite, id: string, address: EventAddress, take?: Take): Promise<TakeOutput> {
    const ask = (call: string, asked?: Take): Promise<TakeOutput> =>
      CancellationScope.nonCancellable(() =>
        this.dispatcher.activity<TakeInput, TakeOutput>(
          ACTIVITY.take,
          { id: call, node: site.node },
          { address, key: site.key, take: asked },
          { ...BOOKKEEPING, summary: `event of ${address.topic}` },
        ),
      );
    try {
      const output = await ask(id, take);
      if (currentCancellation() && take && output.event && !output.event.again)
        await ask(`${id}~back`, { ...take, after: output.event.turn, setAside: undefined, givesBack: true });
      throwIfCancelled();
      return output;
    } catch (error) {
      const { reason } = explainOrRethrow(error);
      throw new AgentError(
        'NodeFailed',
        `The events of the topic ${preview(address.topic)} cannot be reached: ${reason}. Check the workers' logs, and resume the run.`,
      );
    }
  }

  async publish(site: CallSite, address: EventAddress, event: Publication): Promise<void> {
    const options = { ...BOOKKEEPING, summary: `publish ${address.topic}` };
    try {
      await this.dispatcher.activity<PublishInput, void>(ACTIVITY.publish, site, { address, event }, options);
    } catch (error) {
      const { failure, reason } = explainOrRethrow(error);
      throw failure ? errorOf(failure) : new AgentError('NodeFailed', `The event could not be published: ${reason}`);
    }
  }
}
