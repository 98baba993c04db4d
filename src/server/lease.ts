import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { startEmbeddedServer } from './embedded-server.js';

export interface ServerLease {
  readonly address: string;
  readonly uiUrl?: string;
  readonly devTaskQueues: readonly string[];
  release(): Promise<void>;
}

/** The embedded server of an app's folder. */
export async function leaseServer(
  appDir: string,
  _options: { onNote: (note: string) => void; signal: AbortSignal },
): Promise<ServerLease> {
  mkdirSync(join(appDir, '.polder'), { recursive: true });
  const server = await startEmbeddedServer({ dbFile: join(appDir, '.polder', 'temporal.db') });
  return { address: server.address, devTaskQueues: [], release: () => server.stop() };
}
