import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ServerOptions } from '../server/embedded-server.js';
import { findTemporal } from '../server/find-temporal.js';
import { leaseServer, type ServerLease } from '../server/lease.js';
import type { CommonOptions } from './command.js';
import { UsageError } from './exit.js';
import { interruptSignal, unlessInterrupted } from './interrupt.js';
import { printNote } from './output.js';

/** The embedded server of the app's folder. Ctrl-C ends an installation, and lets a start finish. */
export async function leaseEmbedded(
  { app }: CommonOptions,
  ports?: Pick<ServerOptions, 'port' | 'uiPort'>,
): Promise<ServerLease> {
  if (!statSync(app, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no folder ${resolve(app)}. Check --app.`);
  }
  interruptSignal();
  return leaseServer(app, () => unlessInterrupted(findTemporal(printNote)), ports);
}

/** Rejects if the embedded server ends under the command. */
export function serverLoss(lease: ServerLease | undefined): Promise<never> {
  return new Promise((_resolve, reject) => void lease?.lost.then(reject));
}
