// The world outside the worker, for one run.
import type { Payment } from './plan.js';

export interface Effect extends Payment {
  key: string;
  undone: boolean;
}

export class Bank {
  readonly effects: Effect[] = [];
  /** Each time that more effects of a payment stood than were due. */
  readonly doubles: string[] = [];
  calls = 0;
  callsInFlight = 0;
  /** Called before each call of a tool. What it gives is awaited after the effect. */
  onCall: (signal: AbortSignal) => (() => Promise<unknown>) | undefined = () => undefined;

  constructor(readonly due: Payment[]) {}

  standing() {
    return this.effects.filter(({ undone }) => !undone);
  }

  /** Only `reserve` and `mark` heed the key. */
  book(payment: Payment, key: string) {
    const isKnown = ['reserve', 'mark'].includes(payment.tool) && this.effects.some((effect) => effect.key === key);
    if (!isKnown) this.effects.push({ ...payment, key, undone: false });
    const isSame = ({ tool, label }: Payment) => tool === payment.tool && label === payment.label;
    if (this.standing().filter(isSame).length > this.due.filter(isSame).length)
      this.doubles.push(`${payment.tool} ${payment.label}`);
  }
}

declare module 'polder' {
  interface ToolDependencies {
    banks: Map<string, Bank>;
  }
}
