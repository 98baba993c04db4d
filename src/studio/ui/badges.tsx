import { Ban, Check, CircleDot, Clock, Hourglass, TriangleAlert, X, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RunStanding, RunSummary } from '../../record/list-runs.js';
import type { Tone } from './states.js';
import { withMarksShown } from './wording.js';

export function Badge({
  tone,
  icon: Icon,
  children,
}: {
  tone: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}): ReactNode {
  return (
    <span className={`badge ${tone}`}>
      {Icon && <Icon />}
      <span className="clipped">{children}</span>
    </span>
  );
}

type Look = readonly [text: string, tone: Tone, icon: LucideIcon];

export const STANDINGS: Record<RunStanding, Look> = {
  running: ['Running', 'accent', CircleDot],
  completed: ['Completed', 'good', Check],
  failed: ['Failed', 'bad', X],
  cancelled: ['Cancelled', 'neutral', Ban],
  terminated: ['Terminated', 'neutral', Ban],
  timedOut: ['Timed out', 'bad', Clock],
};

type Standing = Pick<RunSummary, 'status' | 'waiting' | 'blocked'>;

function lookOf({ status, waiting, blocked }: Standing): Look {
  if (blocked !== undefined) return ['Blocked', 'bad', TriangleAlert];
  const wait = waiting.find(({ kind }) => kind !== 'message') ?? waiting[0];
  if (!wait) return STANDINGS[status];
  if (wait.kind === 'message')
    return [wait.topic === undefined ? 'Awaits message' : 'Awaits event', 'neutral', Hourglass];
  return [wait.kind === 'approval' ? 'Needs approval' : 'Needs answer', 'warn', Hourglass];
}

export function RunBadge({ run }: { run: Standing }): ReactNode {
  const [text, tone, icon] = lookOf(run);
  return (
    <Badge tone={tone} icon={icon}>
      {text}
    </Badge>
  );
}

export function Labels({ of: labels = {} }: { of?: Record<string, string> }): ReactNode {
  return Object.entries(labels).map(([name, value]) => (
    <span key={name} className="chip">
      {withMarksShown(`${name}: ${value}`)}
    </span>
  ));
}
