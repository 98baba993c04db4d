import { useEffect, useState, type ReactNode } from 'react';
import { fromNow, momentText } from './wording.js';

/** The time, read again at this interval. */
export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

/** Such as "3 minutes ago", with the exact time as its tooltip. */
export function Ago({ at, now }: { at: number; now: number }): ReactNode {
  return (
    <time dateTime={new Date(at).toISOString()} title={momentText(at)}>
      {fromNow(at, now)}
    </time>
  );
}

/** Whether this component has been there for so long. */
export function useSettled(milliseconds: number): boolean {
  const [isSettled, setSettled] = useState(milliseconds === 0);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(true), milliseconds);
    return () => clearTimeout(timer);
  }, [milliseconds]);
  return isSettled;
}
