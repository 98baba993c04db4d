// All tenants share one store, in which a file is named by its hash. So a user with labels names a file only with
// a proof: a second hash, of the bytes and the labels, which nobody can make who has not had the bytes.
import { createHash } from 'node:crypto';
import { filesOf, type AgentClient } from '../client/agent-client.js';
import { AgentError } from '../core/failure.js';
import { FILE_SCHEME, isFileRef } from '../core/files.js';
import { isRecord } from '../core/json.js';
import { toJsonText } from '../core/text.js';
import { MAX_FILES_IN_BODY } from './limits.js';
import type { Upload } from './shapes.js';
import type { User } from './user.js';

const FILE_URLS = new RegExp(`${FILE_SCHEME}[\\da-f]{64}`, 'g');
const ESCAPE = /\\(?:\\|u([\da-f]{4}))/gi;
const MAX_ESCAPE_LEVELS = 32;

function proofOf({ tenant }: User, bytes: Uint8Array): string {
  return createHash('sha256').update(tenant).update(bytes).digest('hex');
}

export async function upload(
  client: AgentClient,
  user: User,
  bytes: Uint8Array,
  options: { name: string; mediaType: string },
): Promise<Upload> {
  const file = await client.upload(bytes, options);
  return user.labels ? { ...file, proof: proofOf(user, bytes) } : file;
}

/** A copy of a value whose files lack their proofs. Those are put into `proofs`, by url. */
function takeProofs(value: unknown, proofs: Map<string, unknown>): unknown {
  if (Array.isArray(value)) return value.map((item) => takeProofs(item, proofs));
  if (!isRecord(value)) return value;
  if (!isFileRef(value))
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, takeProofs(field, proofs)]));
  const { proof, ...file } = value;
  if (proof !== undefined) proofs.set(file.url, proof);
  return file;
}

/** A schema reads JSON inside a string too, where escapes could spell a url. */
function urlsIn(value: unknown): Set<string> {
  let text = toJsonText(value);
  for (let level = 0; level < MAX_ESCAPE_LEVELS; level++) {
    const plain = text.replace(ESCAPE, (_all, code?: string) =>
      code ? String.fromCharCode(parseInt(code, 16)) : '\\',
    );
    if (plain === text) return new Set(text.match(FILE_URLS));
    text = plain;
  }
  throw new AgentError('InvalidInput', 'The body has text that is escaped over and over. Send it plain.');
}

/** A body as a run may get it. It may name the files in `shown`, which the run has shown the user, with no proof. */
export async function withOwnFiles<Body>(client: AgentClient, user: User, body: Body, shown?: unknown): Promise<Body> {
  const proofs = new Map<string, unknown>();
  const plain = takeProofs(body, proofs) as Body;
  if (!user.labels) return plain;
  const known = urlsIn(shown);
  const urls = [...urlsIn(plain)].filter((url) => !known.has(url));
  if (urls.length > MAX_FILES_IN_BODY)
    throw new AgentError('PayloadTooLarge', `A request may name ${MAX_FILES_IN_BODY} files. Send fewer.`);
  for (const url of urls) {
    const bytes = proofs.has(url) ? await filesOf(client).read(url).catch(unlessMissing) : undefined;
    if (!bytes || proofOf(user, bytes) !== proofs.get(url))
      throw new AgentError('Forbidden', `${url} is not a file of yours. Upload it, and pass on all of the answer.`);
  }
  return plain;
}

/** Whether the store has a file is not for everyone to learn. */
function unlessMissing(error: unknown): undefined {
  if (error instanceof AgentError && error.code === 'FileStoreUnavailable') throw error;
  return undefined;
}
