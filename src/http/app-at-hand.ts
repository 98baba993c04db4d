// The app's code, which is loaded when a request first needs it.
import { AgentError, messageOf } from '../core/failure.js';
import type { AppCatalog } from '../operations/app-catalog.js';
import { loadAppSide } from '../operations/load-app-side.js';
import type { Session } from './shapes.js';

const NO_FOLDER = "This server does not have the app's code. Give it the app's folder.";
const NOT_LOADED = 'The app does not load. Run "polder check" in its folder to see why.';

export class AppAtHand {
  private loading: Promise<AppCatalog> | undefined;

  constructor(readonly folder: string | undefined) {}

  private load(): Promise<AppCatalog> {
    const { folder } = this;
    if (folder === undefined) return Promise.reject(new AgentError('InvalidApp', NO_FOLDER));
    this.loading ??= loadAppSide().then(({ AppCatalog }) => AppCatalog.load(folder));
    return this.loading;
  }

  /** For what cannot be done without the code. Any user may see the error, so it leaves out the cause, which names files. */
  needed(): Promise<AppCatalog> {
    return this.load().catch(() => {
      throw new AgentError('InvalidApp', this.folder === undefined ? NO_FOLDER : NOT_LOADED);
    });
  }

  /** For what the code checks. An app that does not load lets nothing through unchecked. */
  async ifGiven(): Promise<AppCatalog | undefined> {
    return this.folder === undefined ? undefined : this.needed();
  }

  /** For what the code only adds to. */
  ifLoaded(): Promise<AppCatalog | undefined> {
    return this.needed().catch(() => undefined);
  }

  /** Only an operator learns the cause. */
  standing({ mayOperate }: { mayOperate: boolean }): Promise<Session['app']> {
    return (mayOperate ? this.load() : this.needed()).then(
      () => ({ loaded: true }),
      (error: unknown) => ({ loaded: false, reason: messageOf(error) }),
    );
  }
}
