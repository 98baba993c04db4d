import type { Site } from '../route.js';
import type { Session } from '../shapes.js';
import type { User } from '../user.js';

export async function sessionView(
  { source, app, setsCaller = false, page }: Pick<Site, 'source' | 'app' | 'setsCaller' | 'page'>,
  { name, roles, labels = {}, mayOperate }: User,
): Promise<Session> {
  const standing = await app.standing();
  return {
    user: { name, roles, labels, mayOperate },
    source: source.about,
    // Why an app does not load may name the server's files.
    app:
      standing.loaded || mayOperate || app.folder === undefined
        ? standing
        : { loaded: false, reason: 'The app does not load.' },
    setsCaller,
    page,
  };
}
