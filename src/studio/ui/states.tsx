// What is shown in place of content: while it loads, when there is none, and when it has failed.
import { CircleAlert, CircleCheck, Info, LoaderCircle, TriangleAlert, type LucideIcon } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { ApiError, mayPass } from '../api/requests.js';
import { currentToken } from '../api/token.js';
import { Button } from './controls.js';
import { Text } from './values.js';

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad' | 'tool';

const ICONS: Partial<Record<Tone, LucideIcon>> = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice({ tone, action, children }: { tone: Tone; action?: ReactNode; children: ReactNode }): ReactNode {
  const Icon = ICONS[tone] ?? Info;
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="placeholder">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ children = 'Loading…' }: { children?: string }): ReactNode {
  return (
    <div className="loading" role="status">
      <LoaderCircle className="spinning" />
      {children}
    </div>
  );
}

export function problemText(error: Error): string {
  if (!(error instanceof ApiError) || error.status !== 401) return error.message;
  if (currentToken()) return 'The studio has a new link each time it starts. Open the one in its terminal.';
  return 'You are not signed in. Sign in, or open the whole link that "polder studio" printed, and come back.';
}

/** Why an action did not go through. */
export function Refusal({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <Notice tone="bad">
        <Text>{problemText(error)}</Text>
      </Notice>
    )
  );
}

interface Reading<T> {
  data: T | undefined;
  error: Error | null;
  failureReason: Error | null;
  refetch: () => unknown;
}

interface LoadedProps<T> {
  from: Reading<T>;
  /** As in "The run could not be loaded". */
  what: string;
  waiting?: string;
  children: (data: T) => ReactNode;
}

/** What has been read stays while it cannot be read again. The bar at the top says so. */
export function Loaded<T>({ from, what, waiting, children }: LoadedProps<T>): ReactNode {
  if (from.data !== undefined) return children(from.data);
  const error = from.error ?? from.failureReason;
  if (!error) return <Loading>{waiting}</Loading>;
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title={`${what} could not be loaded`}>
        <Text>{problemText(error)}</Text>
        {mayPass(error) ? <p>This page keeps trying.</p> : <Button onClick={() => from.refetch()}>Try again</Button>}
      </Empty>
    </div>
  );
}

/** Keeps a part that cannot be drawn from taking the whole page with it. */
export class Contained extends Component<{ what: string; children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Empty icon={CircleAlert} title={`${this.props.what} could not be shown`}>
        <Text>{error.message}</Text>
      </Empty>
    );
  }
}
