// A page in one file has no server. It answers its own requests from the data inside it.
import type { CallDetail, RunData } from '../../http/shapes.js';
import type { PageData } from '../../http/single-file-page.js';
import { ApiError, type AnyParts, type Route } from './requests.js';

const source = document.getElementById('data')?.textContent;

export const inlined: PageData | undefined = source ? (JSON.parse(source) as PageData) : undefined;

function callIn({ calls, messages, toolLists }: RunData, id: string): CallDetail | undefined {
  const call = calls[id];
  if (!call?.request) return call as CallDetail | undefined;
  const prompt = [];
  for (let link = messages[call.request.last ?? -1]; link; link = messages[link.before ?? -1]) prompt.push(link.message);
  return {
    ...call,
    request: { messages: prompt.reverse(), tools: toolLists[call.request.tools], params: call.request.params },
  };
}

export function inlinedAnswer(data: RunData, route: Route, { query = {} }: AnyParts): unknown {
  const answers: Partial<Record<Route, () => unknown>> = {
    'GET /api/session': () => data.session,
    'GET /api/runs/:id': () => data.run,
    'GET /api/runs/:id/call': () => callIn(data, String(query.call)),
    'GET /api/runs/:id/step': () => data.steps[String(query.visit)],
    'GET /api/runs/:id/ledger': () => data.ledger,
    'GET /api/runs/:id/requests': () => ({ requests: data.requests }),
    'GET /api/agents/:name': () => data.agent,
  };
  const answer = answers[route]?.();
  if (answer === undefined) throw new ApiError(404, 'NotInFile', 'This file does not hold that.');
  return answer;
}
