// References become bytes here, on the worker, so that no history and no prompt cache holds a file.
import { untilAborted } from '../core/awaitable.js';
import { AgentError } from '../core/failure.js';
import { FILE_SCHEME, isFileRef, MAX_FILE_BYTES, type FileRef, type Files } from '../core/files.js';
import { formatBytes, preview, toJsonText } from '../core/text.js';
import { ModelError, type OwnGateway } from '../models/gateway.js';
import { filesAfterResults, type ShownResult } from '../models/result-files.js';
import { user, type Attachment, type Message, type ToolResult, type UserMessage } from '../prompt/messages.js';
import { filesIn, formOf, returnedFiles, returnedWithinRoom } from './shown-files.js';

/** As for a provider, whose attempts are counted together with these. */
const MAX_ATTEMPTS = 5;

function isStored(attachment: Attachment): boolean {
  return 'url' in attachment && attachment.url.startsWith(FILE_SCHEME);
}

function asRef(attachment: Attachment): FileRef {
  if (isFileRef(attachment)) return attachment;
  const remedy = 'Attach all that upload() or files.write() gave.';
  throw new AgentError('InvalidInput', `The attachment ${preview(attachment)} is not a file's reference. ${remedy}`);
}

function attachedFiles(message: Message): FileRef[] {
  return message.role === 'user' ? (message.attachments ?? []).filter(isStored).map(asRef) : [];
}

/** The files of one request. */
class Loader {
  private readonly shown = new Set<string>();
  private bytes = 0;

  constructor(
    private readonly files: Files,
    private readonly signal: AbortSignal,
  ) {}

  async load(messages: readonly Message[]): Promise<Message[]> {
    const attached = messages.flatMap(attachedFiles).filter(formOf);
    for (const { url } of attached) this.shown.add(url);
    const withinRoom = returnedWithinRoom(messages, attached);
    const loaded: Message[] = [];
    for (const message of messages) {
      if (message.role === 'tool') {
        const results: ShownResult[] = [];
        for (const result of message.results) results.push(await this.withReturned(result, withinRoom));
        loaded.push({ ...message, results });
      } else loaded.push(message.role === 'user' ? await this.withAttached(message) : message);
    }
    return loaded;
  }

  /** Nothing if a model cannot take the file. */
  private async contents(file: FileRef): Promise<Attachment[]> {
    const form = formOf(file);
    if (!form) return [];
    this.signal.throwIfAborted();
    const bytes = await untilAborted(this.files.read(file), this.signal);
    this.bytes += bytes.length;
    if (this.bytes > MAX_FILE_BYTES) {
      const limit = formatBytes(MAX_FILE_BYTES);
      throw new AgentError('FileTooLarge', `The files of one model request are over ${limit} together. Attach fewer.`);
    }
    this.shown.add(file.url);
    const data = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');
    return [{ ...form, name: file.name, data }];
  }

  /** The text gains each reference, which the model needs to pass the file to a tool. */
  private async withAttached(message: UserMessage): Promise<UserMessage> {
    const notes = attachedFiles(message).map((file) => {
      return `[Attached${formOf(file) ? '' : ', for tools only'}: ${toJsonText(file)}]`;
    });
    if (notes.length === 0) return message;
    const attachments: Attachment[] = [];
    for (const attachment of message.attachments ?? [])
      attachments.push(...(isFileRef(attachment) ? await this.contents(attachment) : [attachment]));
    return user([message.text, notes.join('\n')].filter(Boolean).join('\n\n'), attachments);
  }

  private async withReturned(result: ToolResult, withinRoom: ReadonlySet<string>): Promise<ShownResult> {
    const returned = filesIn(result);
    if (returned.length === 0) return result;
    const lines: string[] = [];
    const attachments: Attachment[] = [];
    let leftOut = 0;
    for (const file of returned) {
      const what = `${toJsonText(file.name)} (${file.url})`;
      if (this.shown.has(file.url)) lines.push(`${what} is attached to another message.`);
      else if (!withinRoom.has(file.url)) leftOut++;
      else {
        const contents = await this.contents(file).catch(unlessMissing);
        attachments.push(...(contents ?? []));
        lines.push(contents ? `${what} is attached.` : `Error (FileMissing): ${what} is not in the store.`);
      }
    }
    if (leftOut > 0) lines.push(`Not shown, for lack of room: ${leftOut} of ${returned.length}.`);
    return { ...result, shown: { text: lines.join('\n'), attachments } };
  }
}

/** A tool may pass on a stale or made-up reference. The model is told, as it is of any tool's failure. */
function unlessMissing(error: unknown): undefined {
  if (error instanceof AgentError && error.code === 'FileMissing') return undefined;
  throw error;
}

/** A gateway that takes references to files, as attachments and anywhere in tool results. */
export function withFiles(gateway: OwnGateway, files: Files): OwnGateway {
  return {
    async complete(request, attempt) {
      const hasFiles = (message: Message): boolean =>
        message.role === 'user' ? (message.attachments ?? []).some(isStored) : returnedFiles(message).length > 0;
      if (!request.messages.some(hasFiles)) return gateway.complete(request, attempt);
      const messages = await new Loader(files, attempt.signal).load(request.messages).catch((error: unknown) => {
        attempt.signal.throwIfAborted();
        if (!(error instanceof AgentError)) throw error;
        const retryable = error.retryable === true && attempt.attempt < MAX_ATTEMPTS;
        throw new ModelError(error.code, error.message, { retryable });
      });
      const shown = gateway.takesFilesInResults ? messages : messages.flatMap(filesAfterResults);
      return gateway.complete({ ...request, messages: shown }, attempt);
    },
  };
}
