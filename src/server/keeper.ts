// The process that owns a folder's server. One SQLite file takes one server, which must outlive the command
// that started it if another has joined. Each command holds a connection to the keeper, and the server
// stops when the last one closes, however that command ended.
import type { Socket } from 'node:net';
import { AgentError, failureOf, messageOf } from '../core/failure.js';
import { startEmbeddedServer, type EmbeddedServer } from './embedded-server.js';
import { tryLock } from './holder-lock.js';
import { receive, send, type KeeperSettings, type ToKeeper } from './keeper-protocol.js';

const { lock, ...options } = JSON.parse(process.argv[2] ?? '') as KeeperSettings;
/** Each with the task queue that its command serves. */
const leases = new Map<Socket, string | undefined>();
let starting: Promise<EmbeddedServer> | undefined;
let server: EmbeddedServer | undefined;
let stopping = false;

function announce(): void {
  if (!server || stopping) return;
  const taskQueues = [...leases.values()].filter((queue) => queue !== undefined);
  const state = { address: server.address, uiUrl: server.uiUrl, taskQueues };
  for (const socket of leases.keys()) send(socket, { state });
}

/** Exiting closes every connection, which tells those who wait that the server is gone. */
async function stop(): Promise<void> {
  if (stopping) return;
  stopping = true;
  await (await starting?.catch(() => undefined))?.stop();
  unlock?.();
  process.exit();
}

function fail(error: unknown): void {
  if (stopping) return;
  const failure = error instanceof AgentError ? error : new AgentError('ServerUnavailable', messageOf(error));
  for (const socket of leases.keys()) send(socket, { failure: failureOf(failure) });
  void stop();
}

async function serve(): Promise<void> {
  starting = startEmbeddedServer(options);
  server = await starting;
  announce();
  const reason = await server.ended;
  throw new Error(`The embedded Temporal server stopped (${reason}). Open runs are kept: run the command again.`);
}

function release(socket: Socket): void {
  if (!leases.delete(socket)) return;
  if (leases.size === 0 && !process.connected) return void stop();
  socket.end();
  announce();
}

function admit(socket: Socket): void {
  if (stopping) return;
  leases.set(socket, undefined);
  socket.once('end', () => release(socket)).once('close', () => release(socket));
  receive<ToKeeper>(socket, ({ serves }) => {
    if (leases.has(socket)) leases.set(socket, serves);
    announce();
  });
  if (!starting) serve().catch(fail);
  announce();
}

const unlock = await tryLock(lock, admit);
if (!unlock || !process.connected) await stop();
// The command that started the keeper stays attached until it has its own lease.
process.on('disconnect', () => {
  if (leases.size === 0) void stop();
});
process.on('SIGTERM', () => void stop());
process.send?.('locked', () => undefined);
