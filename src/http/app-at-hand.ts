// The app's code, which is loaded when a request first needs it.
import { AgentError, messageOf } from '../core/failure.js';
import type { AppCatalog } from '../operations/app-catalog.js';
import { loadAppSide } from '../operations/load-app-side.js';
import type { Session } from './shapes.js';

const NO_FOLDER = "This server does not have the app's code. Give it the app's folder.";

export class AppAtHand {
  private loading: Promise<AppCatalog> | undefined;

  constructor(readonly folder: string | undefined) {}

  /** For what cannot be done without the code. */
  needed(): Promise<AppCatalog> {
    const { folder } = this;
    if (folder === undefined) return Promise.reject(new AgentError('InvalidApp', NO_FOLDER));
    this.loading ??= loadAppSide().then(({ AppCatalog }) => AppCatalog.load(folder));
    return this.loading;
  }

  /** For what the code checks. An app that does not load lets nothing through unchecked. */
  async ifGiven(): Promise<AppCatalog | undefined> {
    return this.folder === undefined ? undefined : this.needed();
  }

  /** For what the code only adds to. */
  ifLoaded(): Promise<AppCatalog | undefined> {
    return this.needed().catch(() => undefined);
  }

  standing(): Promise<Session['app']> {
    return this.needed().then(
      () => ({ loaded: true }),
      (error: unknown) => ({ loaded: false, reason: messageOf(error) }),
    );
  }
}
