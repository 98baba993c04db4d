// A run that pays, as data.
export const WRITES = ['pay', 'payVerified', 'wire', 'reserve', 'mark'] as const;
export type WriteName = (typeof WRITES)[number];

export interface Payment {
  tool: WriteName;
  /** Two payments with one tool and one label are equal, and both are due. */
  label: string;
}

export type Step =
  | ({ kind: 'write' } & Payment)
  | { kind: 'read' }
  | { kind: 'map'; payments: Payment[]; concurrency: number; inSubAgents: boolean }
  | { kind: 'model'; payments: Payment[] }
  | { kind: 'sequence' | 'parallel'; steps: Step[] }
  | { kind: 'subAgent' | 'saga'; step: Step };

export function paymentsOf(step: Step): Payment[] {
  if (step.kind === 'write') return [step];
  if ('payments' in step) return step.payments;
  if ('steps' in step) return step.steps.flatMap(paymentsOf);
  return 'step' in step ? paymentsOf(step.step) : [];
}
