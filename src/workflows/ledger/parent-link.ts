// A sub-agent's way to its parent's ledger, by signals in both directions.
import {
  CancellationScope,
  condition,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { AgentError, errorOf, messageOf } from '../../core/failure.js';
import { jsonBytes } from '../../core/json.js';
import type { ParentMessage, ParentReplies, ToChild, ToParent } from '../../format/ledger.js';
import { SIGNAL } from '../../format/names.js';
import type { ParentLink } from '../../interpreter/effects.js';
import type { Dispatcher } from '../dispatcher.js';
import { throwIfCancelled } from '../failures.js';

const LOOK_FOR_PARENT_MS = 60_000;

export function signalTo(dispatcher: Dispatcher, workflowId: string, name: string, argument: object): Promise<void> {
  const send = (): Promise<void> => getExternalWorkflowHandle(workflowId).signal(name, argument);
  return CancellationScope.nonCancellable(() => dispatcher.start(jsonBytes(argument), send));
}

function subjectOf(message: ParentMessage): string {
  return message.type === 'admit' ? message.proposal.call : message.type;
}

export class SignalsToParent implements ParentLink {
  private readonly waiting = new Map<string, (signal: ToChild) => void>();
  private tickets = 0;

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly parentId: string,
  ) {
    setHandler(defineSignal<[ToChild]>(SIGNAL.toChild), (signal) => this.waiting.get(signal.ticket)?.(signal), {
      description: "For the parent: its ledger's reply.",
    });
  }

  private send(message: ParentMessage, ticket?: string): Promise<void> {
    const signal: ToParent = { from: workflowInfo().workflowId, ticket, message };
    return signalTo(this.dispatcher, this.parentId, SIGNAL.toParent, signal);
  }

  private async sendOrFail(message: ParentMessage, ticket?: string): Promise<void> {
    try {
      await this.send(message, ticket);
    } catch (error) {
      throwIfCancelled();
      throw new AgentError(
        'RunClosed',
        `The agent that started this one has closed: ${messageOf(error)}. Resume that one.`,
      );
    }
  }

  tell(message: ParentMessage): void {
    // A parent that has closed needs no news. Whoever resumes it reads this history.
    this.send(message).catch(() => undefined);
  }

  async ask<Type extends keyof ParentReplies>(
    message: ParentMessage & { type: Type },
    onHeld?: () => void,
  ): Promise<ParentReplies[Type]> {
    // A reset of this run re-applies old replies, and one must not be taken for the reply to another message.
    this.tickets++;
    const ticket = `${this.tickets} ${subjectOf(message)}`;
    let answer: ToChild | undefined;
    this.waiting.set(ticket, (signal) => {
      if ('held' in signal) onHeld?.();
      else answer = signal;
    });
    const isAnswered = (): boolean => answer !== undefined;
    try {
      await this.sendOrFail(message, ticket);
      // If the parent closes before it replies, it cancels this run. No cancel reaches a clean-up, so that has to look.
      while (this.dispatcher.isInCleanUp && !(await condition(isAnswered, LOOK_FOR_PARENT_MS)))
        await this.sendOrFail({ type: 'withdraw', intent: '' });
      await condition(isAnswered);
    } finally {
      this.waiting.delete(ticket);
    }
    const given = answer as Exclude<ToChild, { held: true }>;
    if ('error' in given) throw errorOf(given.error);
    return given.reply as unknown as ParentReplies[Type];
  }
}
