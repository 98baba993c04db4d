import type { Site } from '../route.js';
import type { Session } from '../shapes.js';
import type { User } from '../user.js';

export async function sessionView(
  { source, app, setsCaller = false, page }: Pick<Site, 'source' | 'app' | 'setsCaller' | 'page'>,
  { name, roles, labels = {}, mayOperate }: User,
): Promise<Session> {
  return {
    user: { name, roles, labels, mayOperate },
    source: source.about,
    app: await app.standing({ mayOperate }),
    setsCaller,
    page,
  };
}
