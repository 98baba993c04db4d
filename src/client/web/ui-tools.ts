// Tool calls, and the approvals that the user may give, as tool parts.
import type { Failure } from '../../core/failure.js';
import { firstRoundOf, storableId } from '../../format/ids.js';
import type { HumanRequest, RequestEnding } from '../../format/people.js';
import type { RunEvent } from '../events/run-event.js';
import type { Chunk } from './ui-drafts.js';

export type Approval = HumanRequest & { kind: 'approval' };

/** Keeps the browser from taking a call for one of its own. */
const ON_SERVER = { providerExecuted: true };

const LAPSED: Failure = { code: 'TimedOut', message: 'The request was not answered before its deadline.' };
const STOPPED: Failure = { code: 'Cancelled', message: 'The turn ended before the call did.' };

/** The id of the call that an approval is for, as its events have it. */
function callOf({ id }: Approval): string {
  const [, subAgent = '', own = id] = /^(.*\/\/)?(.*)@[^@]*$/s.exec(id) ?? [];
  return subAgent + storableId(own);
}

function input(toolCallId: string, toolName: string, args: unknown): Chunk {
  return { type: 'tool-input-available', ...ON_SERVER, toolCallId, toolName, input: args ?? null };
}

export class ToolParts {
  /** The user's approvals that nobody has answered, by their ids. */
  readonly awaited: Map<string, Approval> = new Map();
  /** Those that were given, by their calls, until these start. */
  private readonly approved = new Map<string, Approval>();
  /** Whether the result of each is shown. */
  private readonly running = new Map<string, boolean>();
  private readonly ended = new Set<string>();

  constructor(private readonly describe: (error: Failure) => string) {}

  get isRunning(): boolean {
    return this.running.size > 0;
  }

  /** A call that the user has approved has a part in any case. */
  call(event: RunEvent & { type: 'tool' }, isShown: boolean): Chunk[] {
    const toolCallId = firstRoundOf(event.call);
    if (event.phase === 'started') {
      const wasApproved = this.approved.delete(toolCallId);
      if (!(isShown || wasApproved) || this.running.has(toolCallId) || this.ended.has(toolCallId)) return [];
      this.running.set(toolCallId, isShown);
      return [input(toolCallId, event.tool, event.args)];
    }
    const showsResult = this.running.get(toolCallId);
    if (showsResult === undefined) return [];
    const { result } = event;
    this.running.delete(toolCallId);
    if (!result.ok) return [this.failed(toolCallId, result.error)];
    this.ended.add(toolCallId);
    const output = showsResult ? (result.value ?? null) : null;
    return [{ type: 'tool-output-available', ...ON_SERVER, toolCallId, output }];
  }

  answered({ requestId, outcome }: RequestEnding): Chunk[] {
    const approval = this.awaited.get(requestId);
    if (!approval) return [];
    this.awaited.delete(requestId);
    const toolCallId = callOf(approval);
    if (outcome === 'approved' || outcome === 'edited') {
      this.approved.set(toolCallId, approval);
      return [];
    }
    if (outcome === 'denied') return [this.proposal(approval), { type: 'tool-output-denied', toolCallId }];
    return [this.proposal(approval), this.failed(toolCallId, outcome === 'timedOut' ? LAPSED : STOPPED)];
  }

  /** Puts the awaited approvals to the user. The page answers them only once the response has ended. */
  ask(): Chunk[] {
    return [...this.awaited.values()].flatMap((approval) => [
      this.proposal(approval),
      { type: 'tool-approval-request', approvalId: approval.id, toolCallId: callOf(approval) },
    ]);
  }

  /** At the end of a turn. `useChat` would post an answered approval again for as long as its part had no ending. */
  abandon(): Chunk[] {
    const unstarted = [...this.approved.values(), ...this.awaited.values()];
    const unfinished = [...this.running.keys(), ...unstarted.map(callOf)];
    for (const calls of [this.awaited, this.approved, this.running]) calls.clear();
    return [
      ...unstarted.map((approval) => this.proposal(approval)),
      ...unfinished.map((toolCallId) => this.failed(toolCallId, STOPPED)),
    ];
  }

  private proposal(approval: Approval): Chunk {
    return input(callOf(approval), approval.call.name, approval.call.args);
  }

  private failed(toolCallId: string, error: Failure): Chunk {
    return { type: 'tool-output-error', ...ON_SERVER, toolCallId, errorText: this.describe(error) };
  }
}
