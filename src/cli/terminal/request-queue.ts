import type { RunEvent } from '../../client/events/run-event.js';
import type { Run } from '../../client/run.js';
import { messageOf } from '../../core/failure.js';
import type { HumanRequest } from '../../format/people.js';
import type { Connection } from '../session/connection.js';
import { askAtTerminal, describeRequest, howToAnswer } from './requests.js';
import type { Screen } from './screen.js';

export interface Asking {
  /** Whether this request is put to stdin. Of the others, only the command that answers them is shown. */
  asks(request: HumanRequest): boolean;
  onInputEnd?(): void;
}

/** Puts a run's requests to the user one at a time, and drops a prompt when someone else answers. */
export class RequestQueue {
  private readonly open = new Map<string, AbortController>();
  private asked: Promise<void> = Promise.resolve();

  constructor(
    private readonly screen: Screen,
    private readonly connection: Connection,
    private readonly run: Run<unknown>,
    private readonly asking: Asking,
  ) {}

  take(event: RunEvent): void {
    if (event.type === 'request') this.offer(event.request);
    if (event.type !== 'answered') return;
    this.open.get(event.requestId)?.abort();
    this.open.delete(event.requestId);
  }

  offer(request: HumanRequest): void {
    if (this.open.has(request.id)) return;
    const closing = new AbortController();
    this.open.set(request.id, closing);
    const showCommand = (): void => this.screen.line(howToAnswer(this.connection, this.run.id, request));
    if (!this.asking.asks(request)) {
      this.screen.line(describeRequest(request));
      return showCommand();
    }
    this.asked = this.asked
      .then(() => this.ask(request, closing.signal, showCommand))
      .catch((error: unknown) => {
        if (!closing.signal.aborted) this.screen.line(`The request cannot be asked here: ${messageOf(error)}`);
      });
  }

  private async ask(request: HumanRequest, signal: AbortSignal, showCommand: () => void): Promise<void> {
    // A watcher that joins late passes requests that were answered long ago.
    if (signal.aborted || !(await this.run.pending()).some(({ id }) => id === request.id)) return;
    if (signal.aborted) return;
    const answered = await askAtTerminal(this.screen, this.run, request, { signal });
    if (answered || signal.aborted) return;
    showCommand();
    this.asking.onInputEnd?.();
  }

  /** Resolves when no prompt is left open. */
  close(): Promise<void> {
    for (const closing of this.open.values()) closing.abort();
    return this.asked;
  }
}
