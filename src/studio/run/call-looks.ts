import { CircleHelp, Sparkles, UserCheck, Wrench, type LucideIcon } from 'lucide-react';
import type { CallRow } from '../../http/shapes.js';
import type { Tone } from '../ui/states.js';

export const CALL_LOOKS: Record<CallRow['kind'], { name: string; icon: LucideIcon; tone: Tone }> = {
  model: { name: 'Model', icon: Sparkles, tone: 'accent' },
  tool: { name: 'Tool', icon: Wrench, tone: 'tool' },
  question: { name: 'Question', icon: CircleHelp, tone: 'warn' },
  approval: { name: 'Approval', icon: UserCheck, tone: 'warn' },
};

export function callTone({ kind, status }: CallRow): Tone {
  if (status === 'failed') return 'bad';
  return status === 'cancelled' ? 'neutral' : CALL_LOOKS[kind].tone;
}
