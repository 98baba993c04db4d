// A lock between processes that no crash can leave held. It is a folder with one record, which names a
// port on loopback, and it is held for as long as the holder answers there.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { join, resolve as resolvePath } from 'node:path';
import { AgentError, messageOf } from '../core/failure.js';
import { LOOPBACK } from './ports.js';

const GREETING_TIMEOUT_MS = 30_000;

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

function recordsIn(lock: string): string[] {
  try {
    return readdirSync(lock);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw new AgentError(
      'ServerUnavailable',
      `Polder's lock ${lock} is not a folder that can be read: ${messageOf(error)}. Delete it, and run the command again.`,
    );
  }
}

/** A record holds the path at which it was made. If it still lies there, and that is another folder, this is a copy. */
function isCopied(lock: string, record: string): boolean {
  try {
    const original = readFileSync(join(lock, record), 'utf8');
    const [here, there] = [statSync(lock, { bigint: true }), statSync(original, { bigint: true })];
    return existsSync(join(original, record)) && (here.dev !== there.dev || here.ino !== there.ino);
  } catch {
    // The folder was moved with its holder's files, or the record is release 1's, which names no path.
    return false;
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Process ids and ports are reused, so the holder proves itself by saying its record's name. */
function greetedBy(record: string): Promise<Socket | undefined> {
  const [pid = 0, port = 0] = record.split('-').map(Number);
  if (!(pid > 0 && port > 0 && port < 65536 && isRunning(pid))) return Promise.resolve(undefined);
  return new Promise((resolve, reject) => {
    const socket = connect(port, LOOPBACK).on('error', () => undefined);
    socket.once('close', () => resolve(undefined));
    socket.setTimeout(GREETING_TIMEOUT_MS, () => {
      reject(new AgentError('ServerUnavailable', `Process ${pid} holds Polder's lock, and does not answer. End it.`));
      socket.destroy();
    });
    socket.on('readable', function onGreeting() {
      const greeting = socket.read(record.length) as Buffer | null;
      if (!greeting) return;
      socket.off('readable', onGreeting).setTimeout(0);
      if (greeting.toString() === record) resolve(socket);
      else socket.destroy();
    });
  });
}

/** A connection to the lock's holder, if it has one. A dead holder's record is removed, and so is a copied one. */
export async function contactHolder(lock: string): Promise<Socket | undefined> {
  for (const record of recordsIn(lock)) {
    const socket = isCopied(lock, record) ? undefined : await greetedBy(record);
    if (socket) return socket;
    rmSync(join(lock, record), { force: true, recursive: true });
  }
  return undefined;
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // It is gone, or someone holds it.
  }
}

/** Takes the lock if it is free, and gives the function that frees it. */
export async function tryLock(lock: string, onContact: (socket: Socket) => void): Promise<(() => void) | undefined> {
  const listener = createServer({ allowHalfOpen: true }).listen(0, LOOPBACK);
  await once(listener, 'listening');
  const record = `${process.pid}-${(listener.address() as AddressInfo).port}-${randomUUID()}`;
  listener.on('connection', (socket) => {
    socket.on('error', () => undefined).write(record);
    onContact(socket);
  });
  const draft = `${lock}.${record}`;
  try {
    mkdirSync(draft, { recursive: true });
    writeFileSync(join(draft, record), resolvePath(lock));
    removeIfEmpty(lock);
    // Atomic, and refused while the folder holds a record.
    renameSync(draft, lock);
  } catch (error) {
    listener.close();
    rmSync(draft, { force: true, recursive: true });
    if (['ENOTEMPTY', 'EEXIST'].includes(codeOf(error)) || recordsIn(lock).length > 0) return undefined;
    throw error;
  }
  return () => {
    rmSync(join(lock, record), { force: true });
    removeIfEmpty(lock);
    listener.close();
  };
}

/** Does the work under the lock, after whoever holds it now. */
export async function withLock<T>(lock: string, onWait: () => void, work: () => Promise<T>): Promise<T> {
  for (;;) {
    const waiting: Socket[] = [];
    const unlock = await tryLock(lock, (socket) => waiting.push(socket));
    if (unlock) {
      return work().finally(() => {
        unlock();
        for (const socket of waiting) socket.end();
      });
    }
    const holder = await contactHolder(lock);
    if (!holder) continue;
    onWait();
    await new Promise((done) => holder.resume().once('close', done));
  }
}
