// A reset makes Temporal run again whatever ended after the reset point. These give the recorded outcome instead.
import { ApplicationFailure, Context } from '@temporalio/activity';
import { failed, messageOf } from '../core/failure.js';
import { hashJson } from '../core/hash.js';
import type { Json } from '../core/json.js';
import { outcomeUnknown, type ToolDeclaration } from '../core/tool.js';
import type { Extension } from '../core/usage.js';
import type {
  ActivityInput,
  ExtensionInput,
  ModelInput,
  ModelOutput,
  RequestInput,
  RequestOutput,
  ToolInput,
  ToolOutput,
} from '../format/calls.js';
import { laneOf } from '../format/ids.js';
import { HISTORIES_UNREADABLE } from '../format/names.js';
import type { Decision } from '../format/people.js';
import type { EarlierCall, EarlierCalls } from '../record/resets/earlier-calls.js';
import { currentRun, heartbeating, readOwnSegment } from './current-activity.js';
import { ResetHistories, resetRuns } from './reset-histories.js';

type Activity<Input, Output> = (input: Input) => Promise<Output>;

/** A `once` call has one attempt, so a lookup is tried again within it. */
const LOOKUP_DELAYS_MS = [500, 2_000, 8_000];

function calledBefore(tool: string, how: string): ToolOutput {
  return failed(
    'OutcomeUnknown',
    `"${tool}" was not run: before the run was resumed it was called ${how}, and it runs at most once. ` +
      `Check what that call did. To run this one too, resume with --repeat ${tool}.`,
  );
}

export class Reuse {
  private readonly histories = new ResetHistories();

  /** `learn` is given each reply and result that is reused, which the next prompt names by its hash. */
  constructor(private readonly learn: (stored: Json) => void) {}

  /** Nothing runs while it is not known whether it has run. */
  private async look<T>(input: ActivityInput, find: (calls: EarlierCalls) => Promise<T>): Promise<T | undefined> {
    if (resetRuns(input).length === 0) return undefined;
    return heartbeating(async () => {
      for (let attempt = 0; ; attempt++) {
        try {
          const calls = await this.histories.callsBefore(input);
          return calls && (await find(calls));
        } catch (error) {
          const delay = LOOKUP_DELAYS_MS[attempt];
          const message = `It was not run, because the histories from before the reset cannot be read: ${messageOf(error)}`;
          if (delay === undefined) throw ApplicationFailure.retryable(message, HISTORIES_UNREADABLE);
          await Context.current().sleep(delay);
        }
      }
    });
  }

  private async recorded<T>(calls: EarlierCalls, key: string): Promise<T | undefined> {
    const call = calls.standing(key);
    return call && this.histories.result<T>(call);
  }

  model(run: Activity<ModelInput, ModelOutput>): Activity<ModelInput, ModelOutput> {
    return async (input) => {
      const earlier = await this.look(input, (calls) => this.recorded<ModelOutput>(calls, input.key));
      if (!earlier || 'stale' in earlier) return run(input);
      this.learn(earlier.reply);
      return { ...earlier, reused: true };
    };
  }

  tool(tool: ToolDeclaration, run: Activity<ToolInput, ToolOutput>): Activity<ToolInput, ToolOutput> {
    return async (input) => {
      const earlier = await this.look(input, (calls) =>
        tool.effect === 'once'
          ? this.onceOutcome(calls, tool.name, input)
          : this.recorded<ToolOutput>(calls, input.key),
      );
      if (!earlier) return run(input);
      if (earlier.ok) this.learn(earlier.value);
      return { ...earlier, reused: true };
    };
  }

  private async resultOrUnknown(call: EarlierCall): Promise<ToolOutput> {
    const why = 'it was under way before the run was resumed, and left no result';
    return (await this.histories.result<ToolOutput>(call)) ?? outcomeUnknown(call.type, why);
  }

  private async onceOutcome(calls: EarlierCalls, tool: string, input: ToolInput): Promise<ToolOutput | undefined> {
    const same = calls.standing(input.key);
    if (same) return this.resultOrUnknown(same);
    if (calls.isLost(input.key))
      return outcomeUnknown(tool, 'it was called before the run was resumed, and the server has dropped that history');

    // New code or a new reply may have moved the call or changed its arguments, and its key with them.
    const lane = laneOf(Context.current().info.activityId);
    const argsHash = hashJson(input.args);
    const isBeside = ({ id }: EarlierCall): boolean => laneOf(id) === lane;
    const isAlike = (call: EarlierCall): boolean => call.argsHash === argsHash;
    const related = calls.onceCalls(currentRun().workflowId, tool).filter((call) => isBeside(call) || isAlike(call));
    const skipped = related.length === 0 ? [] : await this.histories.notReached(related);
    const moved = skipped.find((call) => isBeside(call) && isAlike(call));
    if (moved) return { ...(await this.resultOrUnknown(moved)), standsFor: moved.key };
    // Branch A paid 50 before the reset and has not come back to that call. Now branch B asks to pay 50. If A's
    // call has moved to B, running it pays twice. If A is only slow, giving B its result loses a payment. So B
    // is refused, unless it made this very call before the reset too, which shows that they are two.
    const twin = calls.has(input.key) ? undefined : skipped.find(isAlike);
    if (twin) return calledBefore(tool, `with the same arguments in another branch, at ${twin.node}`);
    const changed = skipped.find((call) => isBeside(call) && !call.replaced);
    return changed && { ...calledBefore(tool, `with other arguments, at ${changed.node}`), standsFor: changed.key };
  }

  request(run: Activity<RequestInput, RequestOutput>): Activity<RequestInput, RequestOutput> {
    return async (input) => {
      const output = await run(input);
      if (!output.ok || !output.value.needed) return output;
      const before = await this.look(input, async (calls) => ({
        earlier: await this.recorded<Decision>(calls, input.key),
        ...(calls.isAskedAgain(input.key) && { askAgain: true as const }),
      }));
      return { ok: true, value: { ...output.value, ...before } };
    };
  }
}

/** What the latest `resume` has granted. The time for which the run lay closed counts for it alone, not for sub-agents. */
export function extensionActivity(input: ExtensionInput): Promise<Extension> {
  return heartbeating(async () => {
    for (const ref of resetRuns(input).reverse()) {
      const note = (await readOwnSegment(ref))?.resets.findLast((reset) => reset.note)?.note;
      if (!note) continue;
      const closedMs = ref.workflowId === currentRun().workflowId ? (note.closedMs ?? 0) : 0;
      return { ...note.extension, timeoutMs: (note.extension?.timeoutMs ?? 0) + closedMs };
    }
    return {};
  });
}
