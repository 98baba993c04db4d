// The studio's server on this machine. Any site that the user has open can send it requests, and so can other users here.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { AgentError, messageOf } from '../../core/failure.js';
import { parseJson, type Awaitable } from '../../core/json.js';
import type { AppAtHand } from '../../http/app-at-hand.js';
import { refusal } from '../../http/responses.js';
import { serve, type Handler } from '../../http/serve.js';
import type { RunSource } from '../../http/sources/source.js';
import { OpenStreams } from '../../http/streams.js';
import { User } from '../../http/user.js';
import { LOOPBACK, STUDIO_PORT } from '../../server/ports.js';
import { currentUser } from '../terminal/requests.js';

export interface LocalStudio {
  url: string;
  token: string;
  /** The address to open. A fragment reaches no server, and no log. */
  link: string;
  close(): void;
}

function callerOf({ headers }: Request): unknown {
  const given = headers.get('polder-caller');
  if (given === null) return undefined;
  try {
    const caller = parseJson(decodeURIComponent(given));
    if (caller) return caller.value;
  } catch {
    // Refused below.
  }
  throw new AgentError('InvalidInput', 'The header Polder-Caller must be JSON, through encodeURIComponent.');
}

/** Whoever has the token may do all that the command line may. */
export function studioHandler(source: RunSource, app: AppAtHand, temporalUi?: string): Handler {
  const name = currentUser() ?? 'studio';
  const site = { source, app, streams: new OpenStreams(), temporalUi, setsCaller: true };
  return serve({ ...site, page: 'studio' }, (request) => new User({ name, caller: callerOf(request) }, true));
}

function hasToken({ headers }: Request, token: string): boolean {
  const [given, wanted] = [Buffer.from(headers.get('authorization') ?? ''), Buffer.from(`Bearer ${token}`)];
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

function refuseStrangers(request: Request, port: number, token: string): void {
  const host = request.headers.get('host') ?? '';
  // A site whose name has been pointed at this machine still sends its own name.
  if (![LOOPBACK, 'localhost'].some((name) => host === new URL(`http://${name}:${port}`).host))
    throw new AgentError(
      'Forbidden',
      `The studio answers only as ${LOOPBACK}:${port} or localhost:${port}. Open one of those.`,
    );
  // A browser names the origin of every write, and of a read only if that is another.
  const isRead = ['GET', 'HEAD'].includes(request.method);
  const [origin, own] = [request.headers.get('origin'), `http://${host}`];
  if (origin !== own && !(isRead && origin === null))
    throw new AgentError(
      'Forbidden',
      `The studio takes this only from its own page. A program sends "Origin: ${own}".`,
    );
  const isOfPage = isRead && /^\/[\w.-]*$/.test(new URL(request.url).pathname);
  if (!isOfPage && !hasToken(request, token))
    throw new AgentError(
      'Unauthenticated',
      'The studio needs the token of this start. Open the link that the command printed.',
    );
}

/** Without a port it takes the usual one, or else any. */
export async function listenLocally(
  handler: () => Awaitable<Handler>,
  wantedPort: number | undefined,
): Promise<LocalStudio> {
  const token = randomBytes(32).toString('base64url');
  const server = createServer();
  async function bind(port: number): Promise<void> {
    await once(server.listen(port, LOOPBACK), 'listening');
  }
  try {
    if (wantedPort === undefined) await bind(STUDIO_PORT).catch(() => bind(0));
    else await bind(wantedPort);
  } catch (error) {
    throw new AgentError(
      'PortInUse',
      `The studio cannot listen on port ${wantedPort}: ${messageOf(error)}. Choose another.`,
    );
  }

  const { port } = server.address() as AddressInfo;
  async function answer(request: Request): Promise<Response> {
    try {
      refuseStrangers(request, port, token);
      return await (
        await handler()
      )(request);
    } catch (error) {
      return refusal(error);
    }
  }
  // The app's code runs in this process too, and gets Node's own Request and Response.
  const listener = getRequestListener(answer, { overrideGlobalObjects: false });
  server.on('request', (incoming, outgoing) => void listener(incoming, outgoing));
  const url = `http://${LOOPBACK}:${port}`;
  return { url, token, link: `${url}/#token=${token}`, close: () => server.close().closeAllConnections() };
}
