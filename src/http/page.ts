// Serves the studio's page. It holds no data and no token, so it needs no user.
import type { Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import { PRIVATE_HEADERS } from './responses.js';

/** By the package's name, which leads to the installed Polder from a bundle too. */
const PAGE_FILES = 'polder/internal/page-files';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  'font-src data:',
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const HEADERS = {
  ...PRIVATE_HEADERS,
  'content-security-policy': POLICY,
  'cross-origin-opener-policy': 'same-origin',
  // With `no-referrer`, a browser may send its writes with `Origin: null`.
  'referrer-policy': 'same-origin',
};

async function fileResponse(name: string): Promise<Response | undefined> {
  const files = (await import(
    /* webpackIgnore: true */ /* @vite-ignore */ PAGE_FILES
  )) as typeof import('./page-files.js');
  const bytes = await files.pageFile(name);
  return bytes && new Response(bytes, { headers: { ...HEADERS, 'content-type': getMimeType(name) ?? 'text/plain' } });
}

export function servePage(router: Hono, basePath: string): void {
  // The page's addresses are relative, and Next.js takes the slash off the end of a path.
  if (basePath) router.get(basePath, (context) => context.redirect(`${basePath}/index.html`));
  router.get(`${basePath}/`, async (context) => (await fileResponse('index.html')) ?? context.notFound());
  router.get(
    `${basePath}/:file`,
    async (context) => (await fileResponse(context.req.param('file') ?? '')) ?? context.notFound(),
  );
}
