// A conversation at the terminal: replies are the result, and the rest goes to stderr.
import { agentNamed, loadApp } from '../../app/load-app.js';
import { newWorkflowId, type SendOptions } from '../../client/agent-client.js';
import type { RunEvent } from '../../client/events/run-event.js';
import type { SentMessage } from '../../client/messages.js';
import type { Run } from '../../client/run.js';
import { AgentError, describeFailure, messageOf } from '../../core/failure.js';
import { validate, type Schema } from '../../core/schema.js';
import { toText } from '../../core/text.js';
import { readInput } from '../arguments.js';
import type { CommonOptions } from '../command.js';
import { EXIT, UsageError } from '../exit.js';
import { withConnection, type Connection } from '../session/connection.js';
import { printJson, printResult } from '../terminal/output.js';
import { blockageDetail, LiveTextView, progressLine } from '../terminal/progress.js';
import { RequestQueue } from '../terminal/requests.js';
import { isInteractive, Screen } from '../terminal/screen.js';
import { type StartFlags, runOptionsOf } from './start-options.js';

const NOTED: ReadonlySet<RunEvent['type']> = new Set(['tool', 'caught', 'answered', 'unread'] as const);

class Chat {
  private readonly screen = new Screen();
  private readonly run: Run<unknown>;
  private readonly live: LiveTextView | undefined;
  private readonly leaving = new AbortController();
  private lastReply: string | undefined;
  private ended = false;

  constructor(
    private readonly connection: Connection,
    private readonly agent: string,
    private readonly start: SendOptions<unknown>,
    private readonly json: boolean,
  ) {
    this.run = connection.client.get(start.id);
    this.live = process.stdout.isTTY && process.stderr.isTTY && !json ? new LiveTextView(this.screen) : undefined;
  }

  async converse(): Promise<void> {
    const { screen, connection, start } = this;
    if (isInteractive()) screen.line(`Run ${start.id}. Ctrl-C stops a turn, and Ctrl-D leaves.`, { dim: true });
    let started = false;
    try {
      while (!this.ended && !this.leaving.signal.aborted) {
        screen.onInterrupt = () => this.leaving.abort();
        const text = await screen.read('> ', this.leaving.signal);
        if (text === undefined) break;
        const sent = text.trim() === '' ? undefined : await this.send(text);
        if (!sent) continue;
        started = true;
        await this.showTurn(sent);
      }
    } finally {
      screen.close();
    }
    const again = connection.commandLine('chat', this.agent, '--id', start.id);
    if (started && !this.ended) screen.line(`The conversation stays open. Go on with "${again}".`);
  }

  private async send(text: string): Promise<SentMessage | undefined> {
    try {
      return await this.connection.client.send(this.agent, text, this.start);
    } catch (error) {
      const mayRetype = error instanceof AgentError && ['PayloadTooLarge', 'InboxFull'].includes(error.code);
      if (!mayRetype || !isInteractive()) throw error;
      this.screen.line(describeFailure(error));
      return undefined;
    }
  }

  private interrupt(): void {
    // A second Ctrl-C leaves, whatever became of the first.
    this.screen.onInterrupt = () => this.leaving.abort();
    this.run.interrupt().then(
      (stopped) => {
        if (!stopped) this.screen.line('This turn cannot be stopped. Ctrl-C again leaves.');
      },
      (error: unknown) => this.screen.line(messageOf(error)),
    );
  }

  private async showTurn({ cursor, messageId }: SentMessage): Promise<void> {
    const requests = new RequestQueue(this.screen, this.connection, this.run, {
      // A pipe's next line may answer a question, but it has not seen a call, and approves none.
      asks: ({ kind }) => isInteractive() || kind === 'question',
      onInputEnd: () => this.leaving.abort(),
    });
    this.screen.onInterrupt = () => this.interrupt();
    let taken = false;
    try {
      // The message may be queued behind a turn that waits for this very user.
      for (const request of await this.run.pending()) requests.offer(request);
      for await (const event of this.run.events({ after: cursor, signal: this.leaving.signal })) {
        taken ||= event.type === 'message' && event.messageId === messageId;
        if (taken && event.type === 'listening') return;
        requests.take(event);
        this.show(event);
      }
    } finally {
      await requests.close();
    }
  }

  private show(event: RunEvent): void {
    if (!event.audience) this.live?.take(event);
    const isNoted = NOTED.has(event.type) || blockageDetail(event) !== undefined;
    const line = isNoted && progressLine(event);
    if (line) this.screen.line(line, { dim: true });
    if (event.type === 'unread') process.exitCode = EXIT.failed;
    if (event.type === 'reply') this.print(event, event.text);
    if (event.type !== 'end') return;
    this.ended = true;
    if (event.status === 'failed') throw new AgentError(event.error.code, event.error.message, { node: event.node });
    if (event.output !== undefined && event.output !== this.lastReply) this.print(event, toText(event.output));
    this.screen.line('The conversation has ended.');
  }

  private print(event: RunEvent, text: string): void {
    this.lastReply = text;
    const isShown = this.live?.lastText === text;
    if (this.live) this.live.lastText = undefined;
    if (isShown) return;
    this.screen.endLine();
    this.screen.whenFree(() => (this.json ? printJson(event) : printResult(text)));
  }
}

interface Options extends CommonOptions, StartFlags {
  id?: string;
  input?: string;
}

async function startingInput(argument: string | undefined, schema: Schema): Promise<unknown> {
  if (argument === '-') throw new UsageError('Messages come from stdin, so --input cannot. Use @file.');
  if (argument === undefined && (await validate(schema, '', 'InvalidInput', '')).ok) return '';
  return (await readInput(argument, schema, "The agent's --input")) ?? null;
}

export async function action(name: string, options: Options): Promise<void> {
  const app = await loadApp(options.app);
  const input = await startingInput(options.input, agentNamed(app, name).input);
  const start = {
    ...(await runOptionsOf(options, agentNamed(app, name))),
    id: options.id ?? newWorkflowId(name),
    input,
  };
  await withConnection(options, { app, worker: true }, (connection) =>
    new Chat(connection, name, start, options.json).converse(),
  );
}
