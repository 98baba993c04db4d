// The results of live calls, on disk until their back-test has ended, so that one that was stopped need not pay again.
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parseJson } from '../../core/json.js';
import type { MadeCall } from '../../format/recording.js';
import { backtestFolder, saveInFolder } from './folder.js';

export class KeptCalls {
  private readonly used = new Set<string>();

  constructor(private readonly app: string) {}

  private name(key: string): string {
    this.used.add(key);
    return join('calls', `${key}.json`);
  }

  async find(key: string): Promise<MadeCall | undefined> {
    const text = await readFile(join(backtestFolder(this.app), this.name(key)), 'utf8').catch(() => '');
    const found = parseJson(text)?.value as Partial<MadeCall> | null | undefined;
    return found?.result?.ok ? (found as MadeCall) : undefined;
  }

  keep(key: string, made: MadeCall): Promise<unknown> {
    return saveInFolder(this.app, this.name(key), JSON.stringify(made));
  }

  /** Only its own, since another back-test may have been stopped. */
  async forget(): Promise<void> {
    for (const key of this.used) await rm(join(backtestFolder(this.app), this.name(key)), { force: true });
  }
}
