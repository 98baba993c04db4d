// Turns a request's references into the request: from memory, or else from the workflow.
import { randomInt } from 'node:crypto';
import { Context } from '@temporalio/activity';
import { rootCause } from '@temporalio/common';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { shorten } from '../core/text.js';
import type { ModelInput, ModelRequestRef, PromptPage, PromptQuery, Stale } from '../format/calls.js';
import { ModelRequestReader, type Known } from '../format/model-request-reader.js';
import { MIN_REFERENCE_BYTES } from '../format/model-request-writer.js';
import { QUERY } from '../format/names.js';
import type { ModelRequest } from '../prompt/request.js';
import { currentRun, currentRunHandle } from './current-activity.js';
import { isRateLimit } from '../host/grpc.js';

type Prompted = Omit<ModelRequest, 'model'>;

const DEFAULT_PROMPT_CACHE_BYTES: number = 128 * 1024 * 1024;
/** Two bytes a character, and the objects around them. */
const sizeOf = ({ characters }: Known): number => 2 * characters + 300;
const OFFERED_TRANSCRIPTS = 16;
const TRACKED_WORKFLOWS = 10_000;
const QUERY_TIMEOUT_MS = 30_000;
const QUERY_RETRY_MS = 1_000;
const QUERY_TRIES = 3;
const MIN_STALE_ANSWERS = 3;
const MAX_STALE_ANSWERS = 5;
const MAX_REASON_CHARACTERS = 1_000;

export class PromptCache {
  private readonly reader: ModelRequestReader;
  /** The transcripts last seen of each workflow, so that a miss fetches only what follows one. */
  private readonly recent = new LRUCache<string, string[]>({ max: TRACKED_WORKFLOWS });
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(maxBytes: number = DEFAULT_PROMPT_CACHE_BYTES) {
    this.reader = new ModelRequestReader(new LRUCache<string, Known>({ maxSize: maxBytes, sizeCalculation: sizeOf }));
  }

  /** Keeps a reply or a result, which the next request will name by its hash. */
  learn(stored: Json): void {
    // UTF-8 takes up to three bytes for a character.
    if (JSON.stringify(stored).length * 3 >= MIN_REFERENCE_BYTES) this.reader.learn(stored);
  }

  async resolve(input: ModelInput): Promise<Prompted | Stale> {
    const { workflowId, runId } = currentRun();
    const request =
      this.reader.read(input) ??
      (await this.oneAtATime(runId, () => this.reader.read(input) ?? this.fetch(input.key, workflowId)));
    const others = (this.recent.get(workflowId) ?? []).filter((hash) => hash !== input.prompt.hash);
    this.recent.set(workflowId, [input.prompt.hash, ...others].slice(0, OFFERED_TRANSCRIPTS));
    return request;
  }

  /** The server buffers one query for each run, and makes the others wait for seconds. */
  private async oneAtATime<T>(runId: string, job: () => T | Promise<T>): Promise<T> {
    const turn = (this.queues.get(runId) ?? Promise.resolve()).then(job, job);
    this.queues.set(runId, turn);
    try {
      return await turn;
    } finally {
      if (this.queues.get(runId) === turn) this.queues.delete(runId);
    }
  }

  private async fetch(key: string, workflowId: string): Promise<Prompted | Stale> {
    const whole = new Map((this.recent.get(workflowId) ?? []).map((hash) => [hash, this.reader.messages(hash)]));
    const have = [...whole].filter(([, messages]) => !messages.includes(undefined)).map(([hash]) => hash);
    let text = '';
    for (let more = true; more;) {
      const page = await findPage({ key, have, offset: text.length });
      if ('stale' in page) return page;
      text += page.text;
      more = page.more;
    }
    const reference = JSON.parse(text) as ModelRequestRef;
    this.reader.absorb(reference);
    // Not read back from the cache, which may be smaller than the prompt.
    const { prompt, tools, params } = reference;
    return {
      messages: [...(whole.get(prompt.after ?? '') ?? []), ...prompt.add.map((blob) => this.reader.value(blob))],
      tools: this.reader.value(tools),
      params: this.reader.value(params),
    } as Prompted;
  }
}

/**
 * In a rolling deploy a query may reach a worker whose code has another prompt, so a stale answer is not the last word.
 * Workers take tasks and queries in turn: with a fixed number of queries, every round could miss in the same way.
 */
async function findPage(query: PromptQuery): Promise<PromptPage> {
  const enough = randomInt(MIN_STALE_ANSWERS, MAX_STALE_ANSWERS + 1);
  for (let asked = 1; ; asked++) {
    const page = await queryPage(query);
    const isOtherPrompt = 'stale' in page && page.unanswered === undefined;
    if (!isOtherPrompt || asked === enough) return page;
  }
}

/**
 * Code that no longer fits a run cannot answer, and a failed query leaves no trace. So the call soon ends as stale. That
 * gives the run a workflow task, which either fails and records why, or sends the prompt again with a new call.
 */
async function queryPage(query: PromptQuery): Promise<PromptPage> {
  const { client, cancellationSignal, sleep, log } = Context.current();
  for (let tries = 0; ;) {
    try {
      return await client.withAbortSignal(cancellationSignal, () =>
        client.withDeadline(Date.now() + QUERY_TIMEOUT_MS, () =>
          currentRunHandle().query<PromptPage, [PromptQuery]>(QUERY.prompt, query),
        ),
      );
    } catch (error) {
      await sleep(QUERY_RETRY_MS);
      if (isRateLimit(error) || ++tries < QUERY_TRIES) continue;
      log.warn('The workflow did not answer the query for its prompt, so the call goes back to it.', { error });
      return { stale: true, unanswered: shorten(rootCause(error) ?? messageOf(error), MAX_REASON_CHARACTERS) };
    }
  }
}
