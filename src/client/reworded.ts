// Release 1 gave a run no record of a question's id. Once a deploy has reworded the question, the run knows only the id of
// the new words, and people hold the old one. The history shows that both are the same question of this run.
import type { RequestInput } from '../format/calls.js';
import { callOfRequest } from '../format/ids.js';
import { substanceOf, type HumanRequest } from '../format/people.js';
import { kindOf, requestEnding } from '../record/calls.js';
import { readSegment, serverStore } from '../record/segment.js';
import type { RunLink } from './run-link.js';

/** The segment's questions as they were asked. `endedAs` is the id under which one was closed. */
async function questionsAsked(link: RunLink, runId: string): Promise<{ asked: HumanRequest; endedAs?: string }[]> {
  const segment = await readSegment(serverStore(link.client), { workflowId: link.id, runId });
  if (!segment) return [];
  return segment.calls.flatMap((call) => {
    const asked = kindOf(call) === 'request' ? (call.input as RequestInput).request : undefined;
    return asked?.kind === 'question' ? [{ asked, endedAs: requestEnding(segment, call)?.requestId }] : [];
  });
}

function isSameQuestion(asked: HumanRequest, open: HumanRequest): boolean {
  if (asked.kind !== 'question' || open.kind !== 'question') return false;
  return callOfRequest(asked.id) === callOfRequest(open.id) && substanceOf(asked) === substanceOf(open);
}

/** Open requests, with each question under the id that it was asked by. */
export async function underAskedIds(link: RunLink, runId: string, requests: HumanRequest[]): Promise<HumanRequest[]> {
  if (!requests.some(({ kind }) => kind === 'question')) return requests;
  const questions = await questionsAsked(link, runId);
  return requests.map((open) => ({
    ...open,
    id: questions.find(({ asked }) => isSameQuestion(asked, open))?.asked.id ?? open.id,
  }));
}

/** The id by which the run knows the question that it asked under this one, open or closed. */
export async function presentId(link: RunLink, runId: string, askedAs: string): Promise<string | undefined> {
  const found = (await questionsAsked(link, runId)).find(({ asked }) => asked.id === askedAs);
  if (!found) return undefined;
  return found.endedAs ?? (await link.status()).requests.find((open) => isSameQuestion(found.asked, open))?.id;
}
