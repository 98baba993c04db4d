// The frame of a screen: its heading, its tabs, and long lists in parts.
import { useEffect, useState, type ReactNode } from 'react';
import { linkWith, usePlace } from '../location.js';
import { Button } from './controls.js';
import { withMarksShown } from './wording.js';

interface HeadProps {
  title: string;
  parent?: { name: string; link: string };
  lead?: ReactNode;
  children?: ReactNode;
}

export function ScreenHead({ title, parent, lead, children }: HeadProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Polder`;
    document.querySelector('main')?.scrollTo(0, 0);
  }, [title]);
  return (
    <header className="screen-head">
      {parent && (
        <a className="parent" href={parent.link}>
          {parent.name}
        </a>
      )}
      <h1>{withMarksShown(title)}</h1>
      {children}
      {lead && <div className="lead">{lead}</div>}
    </header>
  );
}

export interface Tab {
  id: string;
  name: ReactNode;
  content: ReactNode;
}

/** The address says which is open. The first is the default. */
export function Tabs({ of: given }: { of: readonly (Tab | false | undefined)[] }): ReactNode {
  const { query } = usePlace();
  const tabs = given.filter((tab) => typeof tab === 'object');
  const open = tabs.find(({ id }) => id === query.tab) ?? tabs[0];
  return (
    <>
      <nav className="tabs" aria-label="Views">
        {tabs.map((tab, index) => (
          <a
            key={tab.id}
            href={linkWith({ tab: index === 0 ? undefined : tab.id })}
            aria-current={tab === open ? 'page' : undefined}
          >
            {tab.name}
          </a>
        ))}
      </nav>
      {open?.content}
    </>
  );
}

/** The first items of a list, and the button that shows more. */
export function useFirst<T>(items: readonly T[], atOnce: number): [shown: T[], more: ReactNode] {
  const [count, setCount] = useState(atOnce);
  const more = items.length > count && (
    <div className="row">
      <Button onClick={() => setCount(count * 2)}>Show more</Button>
      <span className="faint">
        {count} of {items.length}
      </span>
    </div>
  );
  return [items.slice(0, count), more];
}
