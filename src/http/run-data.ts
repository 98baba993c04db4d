// All of one run's view as a plain object, for a page that has no server.
import { toJsonText } from '../core/text.js';
import type { RecordedRequest } from '../record/model-requests.js';
import type { StoredRun } from '../record/stored-run.js';
import { AppAtHand } from './app-at-hand.js';
import type { RunData } from './shapes.js';
import { FileSource } from './sources/file-source.js';
import { User } from './user.js';
import { ledgerView, requestsView } from './views/inbox.js';
import { callsOf, runView } from './views/run-view.js';
import { sessionView } from './views/session.js';
import { stepsOf } from './views/steps.js';

/** Each prompt repeats the one before it. As a tree, they grow with the turns, and not with their square. */
class Prompts {
  readonly messages: RunData['messages'] = [];
  readonly toolLists: RunData['toolLists'] = [];
  /** By the index of the message before. A segment gives the same object for the same message. */
  private readonly following = new Map<number | undefined, Map<unknown, number>>();
  private readonly toolIndexes = new Map<string, number>();

  private after(before: number | undefined, message: RecordedRequest['messages'][number]): number {
    const known = this.following.get(before) ?? new Map<unknown, number>();
    const index = known.get(message) ?? this.messages.push({ before, message }) - 1;
    this.following.set(before, known.set(message, index));
    return index;
  }

  add({ messages, tools, params }: RecordedRequest): RunData['calls'][string]['request'] {
    let last: number | undefined;
    for (const message of messages) last = this.after(last, message);
    const text = toJsonText(tools);
    const index = this.toolIndexes.get(text) ?? this.toolLists.push(tools) - 1;
    this.toolIndexes.set(text, index);
    return { last, tools: index, params };
  }
}

/** Without the app's folder, or if the app does not load, it has what the history alone gives. Write it with `toJsonText`. */
export async function runData(stored: StoredRun, appFolder?: string): Promise<RunData> {
  const source = new FileSource(stored, stored.last.workflowId);
  const app = new AppAtHand(appFolder);
  const catalog = await app.ifLoaded();
  const reader = new User({ name: 'reader' });
  const { agent } = stored.last;
  const prompts = new Prompts();
  const calls = callsOf(stored).map(
    (call) => [call.id, { ...call, request: call.request && prompts.add(call.request()) }] as const,
  );
  return {
    session: await sessionView({ source, app }, reader),
    run: runView(stored),
    agent: catalog?.app.agents.has(agent) ? catalog.agent(agent) : { name: agent },
    ledger: await ledgerView(source.run, catalog),
    requests: await requestsView(source.run, reader, catalog),
    calls: Object.fromEntries(calls),
    messages: prompts.messages,
    toolLists: prompts.toolLists,
    steps: Object.fromEntries(await stepsOf(stored, app)),
  };
}
