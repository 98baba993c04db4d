// What a worker reads from histories may be larger than a payload, so it comes as pages of JSON.
import type { ActivityOptions } from '@temporalio/workflow';
import type { Page, PagedInput } from '../format/calls.js';
import { BOOKKEEPING, type Dispatcher } from './dispatcher.js';

/** A worker may wait for a sub-agent to end, or to stand still. */
export const PATIENT: ActivityOptions = { ...BOOKKEEPING, startToCloseTimeout: '15 minutes' };

/** If two pages are of different readings, it starts again. `name` starts the activities' ids. */
export async function readPages<Input extends PagedInput, Whole>(
  dispatcher: Dispatcher,
  { type, name, summary }: { type: string; name: string; summary: string },
  fields: Omit<Input, Exclude<keyof PagedInput, 'reading'>>,
): Promise<Whole> {
  const pages: Page[] = [];
  for (let request = 1; pages.length < (pages[0]?.pages ?? 1); request++) {
    const page = await dispatcher.activity<PagedInput, Page>(
      type,
      { id: `${name}:${request}`, node: '' },
      { ...(fields as Pick<PagedInput, 'reading'>), page: pages.length },
      { ...PATIENT, summary },
    );
    if (pages[0] && pages[0].digest !== page.digest) pages.length = 0;
    else pages.push(page);
  }
  return JSON.parse(pages.map(({ text }) => text).join('')) as Whole;
}
