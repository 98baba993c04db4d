// The terminal that progress, live text and questions share.
import { createInterface, type Interface } from 'node:readline';
import { terminalText } from './output.js';

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

export class Screen {
  /** What Ctrl-C does while stdin is being read, when the terminal sends no signal. */
  onInterrupt = (): void => {
    this.leavePrompt();
    process.kill(process.pid, 'SIGINT');
  };
  private reader: Interface | undefined;
  private readonly typed: string[] = [];
  private inputEnded = false;
  private onInput: (() => void) | undefined;
  private held: (() => void)[] | undefined;
  private midLine = false;
  private atPrompt = false;

  /** Runs an output now, or after the prompt that is open. */
  whenFree(output: () => void): void {
    if (this.held) this.held.push(output);
    else output();
  }

  /** Text with no newline added. */
  write(text: string, { dim }: { dim?: boolean } = {}): void {
    this.whenFree(() => {
      const safe = terminalText(text);
      process.stderr.write(dim && process.stderr.isTTY && process.stderr.hasColors() ? `\x1b[2m${safe}\x1b[22m` : safe);
      if (safe !== '') this.midLine = !safe.endsWith('\n');
    });
  }

  endLine(): void {
    this.whenFree(() => {
      if (this.midLine) this.write('\n');
    });
  }

  line(text: string, options?: { dim?: boolean }): void {
    this.endLine();
    this.write(`${text}\n`, options);
  }

  /** What was typed before a question showed is no answer to it. */
  dropTyped(): void {
    if (!isInteractive()) return;
    this.typed.length = 0;
    this.reader?.write(null, { ctrl: true, name: 'u' });
  }

  /** The next line, or undefined at the end of input or when `signal` aborts. */
  async read(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
    const reader = this.listen();
    this.endLine();
    this.held = [];
    this.atPrompt = isInteractive();
    if (isInteractive() && !this.inputEnded) {
      reader.setPrompt(prompt);
      reader.prompt(true);
    }
    const wake = (): void => this.onInput?.();
    signal?.addEventListener('abort', wake);
    while (this.typed.length === 0 && !this.inputEnded && !signal?.aborted)
      await new Promise<void>((resolve) => {
        this.onInput = resolve;
      });
    signal?.removeEventListener('abort', wake);
    const line = signal?.aborted ? undefined : this.typed.shift();
    reader.setPrompt('');
    if (line === undefined) this.leavePrompt();
    this.atPrompt = false;
    const { held } = this;
    this.held = undefined;
    for (const output of held) output();
    return line;
  }

  /** Ends the line of a prompt that got no answer. */
  private leavePrompt(): void {
    if (this.atPrompt) process.stderr.write('\n');
    this.atPrompt = false;
  }

  close(): void {
    this.reader?.close();
    this.endLine();
  }

  /** Starts to take in what is typed. */
  private listen(): Interface {
    this.reader ??= createInterface({
      input: process.stdin,
      output: isInteractive() ? process.stderr : undefined,
      prompt: '',
    })
      .on('SIGINT', () => this.onInterrupt())
      .on('line', (line) => {
        this.typed.push(line);
        this.onInput?.();
      })
      .on('close', () => {
        this.inputEnded = true;
        this.onInput?.();
      });
    return this.reader;
  }
}
