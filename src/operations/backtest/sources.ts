// Where a back-test's cases come from: a server, export files, JSON Lines, or values.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Client } from '@temporalio/client';
import type { App } from '../../app/load-app.js';
import { AgentError, messageOf } from '../../core/failure.js';
import { isRecord } from '../../core/json.js';
import { preview } from '../../core/text.js';
import { hasLabels } from '../../format/labels.js';
import { readJsonText } from '../../host/json-text.js';
import type { SegmentLocator } from '../../record/histories.js';
import { importRun } from '../../record/history-file.js';
import { filterText, matchingRuns, type RunFilter } from '../../record/run-set.js';
import { serverStore } from '../../record/segment.js';
import { loadRun, type StoredRun } from '../../record/stored-run.js';
import { wholeRecording, type WholeRecording } from '../../record/whole-recording.js';
import { entriesOf, type CaseFile, type Entry } from './case-files.js';
import { writtenCase } from './written-case.js';

export interface Case {
  readonly id: string;
  readonly recording: WholeRecording;
  readonly expected?: unknown;
}

/** A run, a file or a line. `load` gives nothing for one that the filters leave out. */
export interface Source {
  readonly name: string;
  load(): Promise<Case | undefined>;
}

/** A run's id, a file or a folder of files, the bytes of a file, an export's JSON, or a case with no history. */
export type Target = string | URL | object;

export interface Server {
  readonly client: Client;
  readonly taskQueue: string;
}

const CASE_FILE = /\.(json|jsonl|ndjson)$/i;

export function isRunId(target: Target): target is string {
  return typeof target === 'string' && !CASE_FILE.test(target) && !existsSync(target);
}

function filesAt(path: string): CaseFile[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [{ name: path }];
  const names = readdirSync(path).filter((name) => CASE_FILE.test(name));
  return names.length === 0 ? [{ name: path }] : names.sort().map((name) => ({ name: join(path, name) }));
}

const REASONS: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder with no JSON file' };

function isHistory(json: unknown): boolean {
  return Array.isArray(json)
    ? isRecord(json[0]) && 'eventId' in json[0]
    : isRecord(json) && ('events' in json || 'polder' in json);
}

export class Sources {
  private listed: SegmentLocator[] = [];

  constructor(
    private readonly app: App,
    private readonly targets: readonly Target[],
    private readonly filter: RunFilter,
    private readonly server: Server | undefined,
  ) {}

  noMatch(): AgentError {
    const where = this.targets.length > 0 ? 'of those given' : `on the task queue "${this.server?.taskQueue}"`;
    const filters = filterText(this.filter);
    const what = filters ? `No run ${where} matches ${filters}.` : `There is no run of this app's agents ${where}.`;
    return new AgentError('UnknownRun', `${what} "polder list" shows the runs that a server has.`);
  }

  /** Call it first. It reads each file through, and parses none. */
  async count(): Promise<number> {
    if (this.targets.length === 0) {
      const { client, taskQueue } = this.needServer();
      this.listed = await matchingRuns(client, taskQueue, this.filter, (agent) => this.app.agents.has(agent));
    }
    let count = 0;
    for (const sources = this.all(); !(await sources.next()).done;) count++;
    return count;
  }

  async *all(): AsyncGenerator<Source> {
    for (const run of this.listed) yield this.onServer(run, false);
    for (const [index, target] of this.targets.entries()) {
      const name = `case ${index + 1}`;
      if (isRunId(target)) yield this.onServer({ workflowId: target }, true);
      else if (target instanceof Uint8Array) yield* this.inFile({ name: 'standard input', bytes: target });
      else if (typeof target !== 'string' && !(target instanceof URL))
        yield { name, load: () => this.inJson(target, name) };
      else for (const file of filesAt(target instanceof URL ? fileURLToPath(target) : target)) yield* this.inFile(file);
    }
  }

  private needServer(): Server {
    if (this.server) return this.server;
    throw new AgentError('InvalidInput', 'Runs that are in no file need a server. Pass the option "client".');
  }

  private onServer(run: SegmentLocator, isNamed: boolean): Source {
    const store = serverStore(this.needServer().client);
    return { name: run.workflowId, load: async () => this.recorded(await loadRun(store, run), isNamed) };
  }

  private recorded(run: StoredRun, isNamed: boolean): Case | undefined {
    const { workflowId: id, agent, options, startedAt, parentId } = run.last;
    if (options.parent)
      throw new AgentError(
        'InvalidInput',
        `It is a sub-agent, which is played with its run. Give ${preview(parentId)}.`,
      );
    const { agent: wanted = agent, labels, since, until } = this.filter;
    const isInTime = startedAt >= (since?.getTime() ?? 0) && startedAt < (until?.getTime() ?? Infinity);
    if (isNamed && !(wanted === agent && hasLabels(options.labels, labels) && isInTime)) return undefined;
    if (run.last.tasks.length > 0 || run.segments.length > 1) return { id, recording: wholeRecording(run) };
    if (!isNamed) return undefined;
    throw new AgentError('InvalidHistory', 'No worker has begun this run, so it has no record. Leave it out.');
  }

  private async inJson(json: unknown, id: string): Promise<Case | undefined> {
    const { app, filter } = this;
    if (isHistory(json)) return this.recorded(await importRun(json, 'It', app.config.dataConverter), true);
    const written = await writtenCase(app, json, { id, agent: filter.agent });
    const { agent, options } = written.recording;
    return (filter.agent ?? agent) === agent && hasLabels(options.labels, filter.labels) ? written : undefined;
  }

  private async inEntry({ text, line }: Entry, file: string): Promise<Case | undefined> {
    const hasEvents = text.includes('"eventId"');
    if (!hasEvents && text.includes('\ufffd'))
      throw new AgentError('InvalidInput', 'It is not UTF-8 or UTF-16 text. Save the file as UTF-8.');
    const json = readJsonText(text, 'It may be cut short');
    if ('value' in json) return this.inJson(json.value, line ? `${basename(file)}:${line}` : basename(file));
    throw new AgentError(hasEvents ? 'InvalidHistory' : 'InvalidInput', `It is not JSON: ${json.problem}.`);
  }

  private async *inFile(file: CaseFile): AsyncGenerator<Source> {
    const { name } = file;
    let problem: string | undefined = 'it is empty';
    try {
      for await (const entry of entriesOf(file)) {
        problem = undefined;
        yield { name: entry.line ? `${name}:${entry.line}` : name, load: () => this.inEntry(entry, name) };
      }
    } catch (error) {
      problem = REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    }
    if (problem === undefined) return;
    const error = new AgentError('InvalidInput', `It cannot be read: ${problem}. Give an export or a JSON Lines file.`);
    yield { name, load: () => Promise.reject(error) };
  }
}
