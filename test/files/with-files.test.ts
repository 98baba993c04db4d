import { AgentError, assistant, toolResults, user, type Message } from 'polder';
import { describe, expect, it, vi } from 'vitest';
import type { Files } from '../../src/core/files.js';
import { memoryFiles } from '../../src/files/memory-files.js';
import { withFiles } from '../../src/files/with-files.js';
import type { ModelAttempt, ModelGateway } from '../../src/models/gateway.js';
import type { UserMessage } from '../../src/prompt/messages.js';
import type { ModelRequest } from '../../src/prompt/request.js';
import { CHAT, PROTOCOLS, provider, weather } from '../models/support.js';
import { filesInResults, sentFiles } from '../support/stand-in-request.js';
import { bytesOf, PDF, PNG } from './support.js';

const request = (messages: Message[], model = CHAT): ModelRequest => ({
  model,
  messages,
  tools: [weather],
  params: {},
});
const attempt = (more: Partial<ModelAttempt> = {}): ModelAttempt => {
  return { attempt: 1, node: 'test', signal: new AbortController().signal, onDelta: () => undefined, ...more };
};

/** A reply with one call for each value, and their results. */
function returning(...values: unknown[]): Message[] {
  const toolCalls = values.map((_, at) => ({ id: `call_${at}`, name: 'weather', args: {} }));
  const results = values.map((value, at) => ({
    callId: `call_${at}`,
    name: 'weather',
    result: { ok: true as const, value },
  }));
  return [{ ...assistant(''), toolCalls }, toolResults(results)];
}

/** The user's messages, as the gateway behind gets them. */
async function passedOn(files: Files, messages: Message[], more?: Partial<ModelAttempt>) {
  const complete = vi.fn<ModelGateway['complete']>().mockResolvedValue(assistant('Seen.'));
  await withFiles({ complete }, files).complete(request(messages), attempt(more));
  return complete.mock.calls[0]![0].messages.filter((message): message is UserMessage => message.role === 'user');
}

const namesIn = (messages: UserMessage[]) => messages.flatMap(({ attachments = [] }) => attachments.map((a) => a.name));
const failing = (error: Error): Files => ({ ...memoryFiles(), read: () => Promise.reject(error) });

describe.each(PROTOCOLS)('%s', (model) => {
  async function send(files: Files, messages: Message[]) {
    const { gateway, last } = await provider(['Seen.']);
    await withFiles(gateway, files).complete(request(messages, model), attempt());
    const sent = sentFiles(last()).map(({ kind, mediaType, bytes }) => `${kind} ${mediaType} ${bytes}`);
    const inResults = filesInResults(last()).map(([id, { kind }]) => `${id} ${kind}`);
    return { sent, inResults, prompt: last().prompt, text: JSON.stringify(last().prompt) };
  }

  it('gets attachments as bytes, and their references as text', async () => {
    const files = memoryFiles();
    const pdf = await files.write(bytesOf('pdf'), PDF);
    const png = await files.write(bytesOf('png'), { ...PNG, mediaType: 'Image/PNG; x=1' });
    const inline = { type: 'image', mediaType: 'image/gif', data: btoa('gif') } as const;
    const { sent, text } = await send(files, [user('Look.', [pdf, inline, png])]);
    expect(sent).toEqual(['document application/pdf pdf', 'image image/gif gif', 'image image/png png']);
    expect(text).toContain(pdf.url);
  });

  it('gets the files anywhere in tool results, which keep their references', async () => {
    const files = memoryFiles();
    const [pdf, png] = [await files.write(bytesOf('pdf'), PDF), await files.write(bytesOf('png'), PNG)];
    const nested = { pages: [new Map([['first', new Set([pdf])]])] };
    const { sent, inResults, prompt } = await send(files, [user('Go.'), ...returning(png, 'rain', nested)]);
    expect(sent).toEqual(['image image/png png', 'document application/pdf pdf']);
    expect(inResults).toEqual(model === CHAT ? [] : ['call_0 image', 'call_2 document']);
    const values = [expect.stringContaining(JSON.stringify(png)), 'rain', expect.stringContaining(pdf.url)];
    expect(prompt[2]).toMatchObject({ results: values.map((value) => ({ result: { value } })) });
  });

  it('gets a short text file as text, and only the reference of what it cannot take', async () => {
    const files = memoryFiles();
    const refs = await Promise.all([
      files.write(bytesOf('city,rain'), { name: 'a.csv', mediaType: 'text/csv; charset=utf-8' }),
      files.write(bytesOf('long,'.repeat(50_000)), { name: 'b.csv', mediaType: 'text/csv' }),
      files.write(bytesOf('zip'), { name: 'c.zip', mediaType: 'application/zip' }),
      files.write(bytesOf('tiff'), { name: 'd.tiff', mediaType: 'image/tiff' }),
    ]);
    for (const messages of [[user('Look.', refs)], [user('Go.'), ...returning(refs)]]) {
      const { sent, text } = await send(files, messages);
      expect(sent).toEqual([]);
      expect(text).toContain('city,rain');
      expect(text).not.toContain('long,');
      for (const { url } of refs) expect(text).toContain(url);
    }
  });
});

describe('files in tool results', () => {
  it('are shown once', async () => {
    const files = memoryFiles();
    const [pdf, png] = [await files.write(bytesOf('pdf'), PDF), await files.write(bytesOf('png'), PNG)];
    const messages = await passedOn(files, [user('Go.', [pdf]), ...returning(pdf, png, png), ...returning(png)]);
    expect(namesIn(messages)).toEqual([PDF.name, PNG.name]);
    expect(messages.at(-1)!.text).toContain('attached to another message');
  });

  it('are the latest twenty', async () => {
    const files = memoryFiles();
    const names = Array.from({ length: 23 }, (_, at) => `${at}.png`);
    const refs = await Promise.all(names.map((name) => files.write(bytesOf(name), { ...PNG, name })));
    const messages = await passedOn(files, [user('Go.'), ...refs.flatMap((ref) => returning(ref))]);
    expect(namesIn(messages)).toEqual(names.slice(3));
    expect(messages[1]!.text).toContain('Not shown, for lack of room: 1 of 1.');
  });

  it('take only the room that attachments leave', async () => {
    const files = memoryFiles();
    const sized = async (name: string, size: number) => ({
      ...(await files.write(bytesOf(name), { ...PDF, name })),
      size,
    });
    const [attached, old, large, recent] = await Promise.all([
      sized('attached', 15e6),
      sized('old', 4e6),
      sized('large', 8e6),
      sized('recent', 4e6),
    ]);
    const messages = await passedOn(files, [user('Go.', [attached]), ...returning(old), ...returning(large, recent)]);
    expect(namesIn(messages)).toEqual(['attached', 'recent']);
  });

  it('are not shown by their url alone', async () => {
    const files = memoryFiles();
    const { url } = await files.write(bytesOf('png'), PNG);
    expect(await passedOn(files, [user('Go.'), ...returning({ url })])).toEqual([user('Go.')]);
  });

  it('are reported to the model when missing, and fail the call when altered', async () => {
    const messages = [user('Go.'), ...returning(await memoryFiles().write(bytesOf('png'), PNG))];
    expect((await passedOn(memoryFiles(), messages))[1]).toEqual(user(expect.stringContaining('Error (FileMissing)')));
    const altered = failing(new AgentError('FileAltered', 'Altered.'));
    await expect(passedOn(altered, messages)).rejects.toMatchObject({ code: 'FileAltered', retryable: false });
  });
});

describe('a model call', () => {
  const attached = async () => [user('Look.', [await memoryFiles().write(bytesOf('pdf'), PDF)])];

  it('fails for good on a missing attachment or half a reference', async () => {
    const missing = passedOn(memoryFiles(), await attached());
    await expect(missing).rejects.toMatchObject({ code: 'FileMissing', retryable: false });
    const half = passedOn(memoryFiles(), [user('Look.', [{ type: 'file', url: 'polder-file:12' }])]);
    await expect(half).rejects.toMatchObject({ code: 'InvalidInput', retryable: false });
  });

  it('fails when its files are too large together', async () => {
    const bytes = new Uint8Array(65_000_000);
    const files = { ...memoryFiles(), read: () => Promise.resolve(bytes) };
    const twice = passedOn(files, [...(await attached()), ...(await attached())]);
    await expect(twice).rejects.toMatchObject({ code: 'FileTooLarge', retryable: false });
  });

  it('has five attempts at a store that is down', async () => {
    const down = failing(new AgentError('FileStoreUnavailable', 'Down.', { retryable: true }));
    const code = 'FileStoreUnavailable';
    await expect(passedOn(down, await attached(), { attempt: 4 })).rejects.toMatchObject({ code, retryable: true });
    await expect(passedOn(down, await attached(), { attempt: 5 })).rejects.toMatchObject({ code, retryable: false });
  });

  it('is cancelled while the store is silent', async () => {
    const cancel = new AbortController();
    const silent = { ...memoryFiles(), read: () => new Promise<never>(() => cancel.abort(new Error('Stop.'))) };
    await expect(passedOn(silent, await attached(), { signal: cancel.signal })).rejects.toThrow('Stop.');
  });
});
