import { CancellationScope, sleep, workflowInfo } from '@temporalio/workflow';
import { FLAG } from '../format/flags.js';
import { MAX_BYTES_PER_TASK } from '../format/limits.js';
import { decide } from './decide.js';

/** The bytes that the current workflow task may still send to the server. */
export class TaskBudget {
  /** Kept free for the results of local tools that are running. They land in whichever task is current then. */
  held = 0;
  private task = { historyLength: 0, bytes: 0 };
  private waking: Promise<void> | undefined;
  private questions = 0;

  constructor(readonly format: number) {}

  /** For each choice of commands that rests on sizes. A replay of edited code has other sizes, and must choose the same. */
  recorded(lacksRoom: boolean): boolean {
    return this.format >= 2 ? decide(FLAG.lacksRoom(++this.questions), lacksRoom) : lacksRoom;
  }

  private get current(): { bytes: number } {
    const { historyLength } = workflowInfo();
    if (this.task.historyLength !== historyLength) this.task = { historyLength, bytes: 0 };
    return this.task;
  }

  get room(): number {
    return MAX_BYTES_PER_TASK - this.current.bytes - this.held;
  }

  get isWaiting(): boolean {
    return this.waking !== undefined;
  }

  /** Any one command fits an empty task. */
  fits(bytes: number): boolean {
    return this.room >= Math.min(bytes, MAX_BYTES_PER_TASK);
  }

  spend(bytes: number): void {
    this.current.bytes += bytes;
  }

  /** Resolves in a later task. One timer serves all who wait. */
  next(): Promise<void> {
    this.waking ??= CancellationScope.nonCancellable(() => sleep(1)).finally(() => {
      this.waking = undefined;
    });
    return this.waking;
  }
}
