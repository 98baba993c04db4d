// Bundling takes seconds, and most commands bundle code that has not changed since the last.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashJson } from '../core/hash.js';
import { replaceFile } from '../host/files.js';
import { cacheFolder } from '../host/own-files.js';

const KEPT_BUNDLES = 40;
/** A file's time comes from a coarser clock than `Date.now()`. */
const CLOCK_SLACK_MS = 20;

interface Entry {
  /** Each path that the bundler read or looked for, with its stamp. */
  inputs: [path: string, stamp: string][];
  code: string;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A folder counts only for where its path leads, since a link to it may be pointed elsewhere. */
function stampOf(stats: Stats | undefined): string {
  if (!stats) return 'absent';
  return stats.isDirectory() ? `${stats.ino}` : `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
}

function prune(folder: string): void {
  const files = readdirSync(folder).map((name) => join(folder, name));
  const newestFirst = files.map((file) => ({ file, at: statOf(file)?.mtimeMs ?? 0 })).sort((a, b) => b.at - a.at);
  for (const { file } of newestFirst.slice(KEPT_BUNDLES)) rmSync(file, { force: true });
}

/** The place of one bundle. A cache that cannot be read or written only costs time. */
export class BundleCache {
  private readonly openedAt = Date.now();

  /** `recipe` is all that decides the bundle, but for the files that go into it. */
  constructor(private readonly recipe: unknown) {}

  private get file(): string {
    return join(cacheFolder(), 'bundles', `${hashJson(this.recipe)}.json`);
  }

  read(): string | undefined {
    try {
      const { inputs, code } = JSON.parse(readFileSync(this.file, 'utf8')) as Entry;
      return inputs.every(([path, stamp]) => stampOf(statOf(path)) === stamp) ? code : undefined;
    } catch {
      return undefined;
    }
  }

  write(code: string, paths: readonly string[]): void {
    const found = paths.map((path) => [path, statOf(path)] as const);
    // A file saved while the bundler ran may be newer than what it read.
    if (found.some(([, stats]) => stats?.isFile() && stats.ctimeMs > this.openedAt - CLOCK_SLACK_MS)) return;
    const entry: Entry = { inputs: found.map(([path, stats]) => [path, stampOf(stats)]), code };
    try {
      const { file } = this;
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      replaceFile(file, JSON.stringify(entry));
      prune(dirname(file));
    } catch {
      return;
    }
  }
}
