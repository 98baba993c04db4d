// `polder studio`: the studio for any server, or for a file.
import { basename } from 'node:path';
import { findModule } from '../../app/app-files.js';
import { untilAborted } from '../../core/awaitable.js';
import { AppAtHand } from '../../http/app-at-hand.js';
import { FileSource } from '../../http/sources/file-source.js';
import { ServerSource } from '../../http/sources/server-source.js';
import type { RunSource } from '../../http/sources/source.js';
import type { CommonOptions } from '../command.js';
import { Interrupted, interruption, interruptSignal, UsageError } from '../exit.js';
import { withConnection } from '../session/connection.js';
import { runInFile } from '../session/find-run.js';
import { installRuntime } from '../session/worker.js';
import { listenLocally, studioHandler } from '../studio/local-server.js';
import { printJson, printNote, printResult } from '../terminal/output.js';

interface Options extends CommonOptions {
  port?: number;
  temporalUi?: string;
}

/** Runs can be read and answered where the app's code is not. */
function appFolder({ app }: Options): string | undefined {
  return app !== '.' || findModule(app, 'agents') ? app : undefined;
}

async function serveUntil(signal: AbortSignal, source: RunSource, options: Options): Promise<void> {
  installRuntime();
  const app = new AppAtHand(appFolder(options));
  // Before the link is shown, so that the first screen does not wait for it.
  const standing = await untilAborted(app.standing({ mayOperate: true }), signal);
  if (!standing.loaded) printNote(`Graphs, forms and steps will be missing. ${standing.reason}`);
  const handler = studioHandler(source, app, options.temporalUi);
  const studio = await listenLocally(() => handler, options.port);
  try {
    if (options.json) printJson({ url: studio.url, token: studio.token });
    else printResult(`Studio: ${studio.link}`);
    printNote('The link holds a token, so keep it to yourself. Ctrl-C stops the studio.');
    await untilAborted(interruption(), signal);
  } finally {
    studio.close();
  }
}

export async function action(file: string | undefined, options: Options): Promise<void> {
  if (options.temporalUi !== undefined && !/^https?:\/\/[^/]/.test(options.temporalUi))
    throw new UsageError('--temporal-ui takes an address such as http://localhost:8233.');
  try {
    if (file !== undefined) {
      const source = new FileSource(await runInFile(file, options), basename(file));
      return await serveUntil(interruptSignal(), source, options);
    }
    await withConnection(options, {}, async (connection) => {
      const { client, server, uiUrl, signal } = connection;
      // The embedded server has no worker but a command's own, and answers and starts need one.
      if (server !== 'configured' && appFolder(options)) await connection.needWorker();
      await serveUntil(signal, new ServerSource(client), { temporalUi: uiUrl, ...options });
    });
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
  }
}
