import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PayloadCodec } from '@temporalio/common';
import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../src/app/load-app.js';
import { isFileRef, MAX_FILE_BYTES } from '../../src/core/files.js';
import { memoryFiles } from '../../src/files/memory-files.js';
import { openFiles, type FileStoreOptions } from '../../src/files/open-files.js';
import { tempFolder } from '../support/folders.js';
import { bytesOf, encrypting, hashOf, PDF, PNG, urlOf } from './support.js';

const secret = bytesOf('Pay 400 to NL91ABNA0417164300');
const pathIn = (app: string, bytes = secret) => join(app, '.polder/files', hashOf(bytes));
const final = (code: string) => ({ code, retryable: false });

describe.each([
  ['memory', memoryFiles],
  ['a folder', () => openFiles(undefined, { app: tempFolder() })],
  ['an encrypted folder', () => openFiles(undefined, { app: tempFolder(), dataConverter: encrypting() })],
])('files in %s', (_, open) => {
  it('are read by their reference or its url', async () => {
    const files = open();
    const ref = await files.write(secret, PDF);
    expect(ref).toEqual({ type: 'file', url: urlOf(secret), ...PDF, size: secret.length });
    expect(await files.read(ref)).toEqual(secret);
    expect(await files.read(ref.url)).toEqual(secret);
  });

  it('may be a Blob, part of a buffer, or empty', async () => {
    const files = open();
    expect(await files.write(new Blob([secret]), PNG)).toMatchObject({ type: 'image', url: urlOf(secret) });
    for (const bytes of [secret.subarray(4, 7), new Uint8Array()])
      expect(await files.read(await files.write(bytes, PDF))).toEqual(bytes);
  });

  it('do not change with the arrays that went in or came out', async () => {
    const [files, given] = [open(), secret.slice()];
    const writing = files.write(given, PDF);
    given.fill(0);
    (await files.read(await writing)).fill(0);
    expect(await files.read(urlOf(secret))).toEqual(secret);
  });

  it('have a code when missing or too large', async () => {
    await expect(open().read(urlOf(secret))).rejects.toMatchObject(final('FileMissing'));
    await expect(open().write(new Uint8Array(MAX_FILE_BYTES + 1), PDF)).rejects.toMatchObject(final('FileTooLarge'));
  });
});

describe('bad input', () => {
  it.each([
    { name: '' },
    { name: 'a\nb' },
    { name: 'x'.repeat(256) },
    { name: '\ud800' },
    { name: 7 },
    { mediaType: 'pdf' },
    { mediaType: 'text/plain\r\nx: y' },
    { mediaType: undefined },
  ])('%j is refused', async (wrong) => {
    await expect(memoryFiles().write(secret, { ...PDF, ...wrong } as never)).rejects.toMatchObject(
      final('InvalidInput'),
    );
  });

  it('text is not data', async () => {
    await expect(memoryFiles().write('invoice.pdf' as never, PDF)).rejects.toMatchObject(final('InvalidInput'));
  });

  it.each(['polder-file:../.gitignore', hashOf(secret), `${urlOf(secret)}\n`, '', null, {}])(
    '%j is no reference',
    async (wrong) => {
      const files = openFiles(undefined, { app: tempFolder() });
      const ref = await files.write(secret, PDF);
      await expect(files.read(wrong as never)).rejects.toMatchObject(final('InvalidInput'));
      expect([ref, wrong, { ...ref, url: wrong }].map(isFileRef)).toEqual([true, false, false]);
    },
  );
});

describe('a folder', () => {
  it('is made by the first write, hidden from git, and takes no path from a name', async () => {
    const app = tempFolder();
    const files = openFiles(undefined, { app });
    expect(readdirSync(app)).toEqual([]);
    const name = '../../up.pdf';
    expect(await files.write(secret, { ...PDF, name })).toMatchObject({ name });
    expect(readdirSync(app, { recursive: true }).sort()).toEqual([
      '.polder',
      join('.polder', '.gitignore'),
      join('.polder', 'files'),
      join('.polder', 'files', hashOf(secret)),
    ]);
  });

  it('lies relative to the app', async () => {
    const app = tempFolder();
    await openFiles({ folder: 'kept' }, { app }).write(secret, PDF);
    expect(existsSync(join(app, 'kept', hashOf(secret)))).toBe(true);
  });

  it('shows no half of a file that is being written again', async () => {
    const files = openFiles(undefined, { app: tempFolder() });
    const large = new Uint8Array(3_000_000).fill(7);
    const ref = await files.write(large, PDF);
    let isWriting = true;
    const writes = Promise.all([1, 2, 3].map(() => files.write(large, PDF))).finally(() => (isWriting = false));
    do expect(await files.read(ref)).toHaveLength(large.length);
    while (isWriting);
    expect(await writes).toEqual([ref, ref, ref]);
  });

  it.each([undefined, encrypting()])('finds an altered file, which a new write mends (%#)', async (dataConverter) => {
    const app = tempFolder();
    const files = openFiles(undefined, { app, dataConverter });
    const ref = await files.write(secret, PDF);
    const stored = readFileSync(pathIn(app));
    for (const altered of [
      stored.map((byte, at) => (at === stored.length - 1 ? ~byte : byte)),
      stored.subarray(0, 9),
    ]) {
      writeFileSync(pathIn(app), altered);
      await expect(files.read(ref)).rejects.toMatchObject(final('FileAltered'));
    }
    expect(await files.read(await files.write(secret, PDF))).toEqual(secret);
  });

  it('says so when a file is in its place', async () => {
    const files = openFiles({ folder: 'taken' }, { app: tempFolder({ taken: '' }) });
    await expect(files.write(secret, PDF)).rejects.toMatchObject(final('FileStoreUnavailable'));
    await expect(files.read(urlOf(secret))).rejects.toMatchObject(final('FileStoreUnavailable'));
  });
});

describe('codecs', () => {
  it('encrypt new files, and leave earlier ones readable', async () => {
    const app = tempFolder();
    const earlier = await openFiles(undefined, { app }).write(bytesOf('earlier'), PDF);
    const files = openFiles(undefined, { app, dataConverter: encrypting() });
    await files.write(secret, PDF);
    expect(readFileSync(pathIn(app)).includes('NL91')).toBe(false);
    expect(await files.read(earlier)).toEqual(bytesOf('earlier'));
  });

  it('are undone in reverse, and still read with encrypt: false', async () => {
    const app = tempFolder();
    const dataConverter = { payloadCodecs: [...encrypting().payloadCodecs, ...encrypting().payloadCodecs] };
    const ref = await openFiles(undefined, { app, dataConverter }).write(secret, PDF);
    const plain = openFiles({ encrypt: false }, { app, dataConverter });
    expect(await plain.read(ref)).toEqual(secret);
    await plain.write(secret, PDF);
    expect(readFileSync(pathIn(app)).includes('NL91')).toBe(true);
  });

  it('tell a missing codec and a failing one from an altered file', async () => {
    const app = tempFolder();
    const ref = await openFiles(undefined, { app, dataConverter: encrypting() }).write(secret, PDF);
    await expect(openFiles(undefined, { app }).read(ref)).rejects.toMatchObject(final('InvalidConfig'));
    const fail = () => Promise.reject(new Error('The key service is down.'));
    const down: PayloadCodec = { encode: fail, decode: fail };
    const files = openFiles(undefined, { app, dataConverter: { payloadCodecs: [down] } });
    await expect(files.read(ref)).rejects.toMatchObject({ code: 'FileStoreUnavailable', retryable: true });
    await expect(files.write(secret, PDF)).rejects.toMatchObject({ code: 'FileStoreUnavailable', retryable: true });
  });

  it('leave alone a plain file that is a copy of an encrypted one', async () => {
    const app = tempFolder();
    await openFiles(undefined, { app, dataConverter: encrypting() }).write(secret, PDF);
    const [files, copy] = [openFiles(undefined, { app }), new Uint8Array(readFileSync(pathIn(app)))];
    expect(await files.read(await files.write(copy, PDF))).toEqual(copy);
  });
});

describe('settings', () => {
  const s3 = { bucket: 'b', credentials: { accessKeyId: 'id', secretAccessKey: 'secret' } };

  it.each([
    [{ foldr: 'x' }, 'Did you mean "folder"?'],
    [{ folder: 'x', s3 }, 'not both'],
    [{ s3: { bucket: 'b' } }, 'files.s3.credentials must be keys'],
    [{ s3: { ...s3, credentials: { accessKeyId: 'id' } } }, 'files.s3.credentials.secretAccessKey must be'],
    [{ s3: { ...s3, endpoint: 'localhost:9000' } }, 'files.s3.endpoint must be'],
    [{ encrypt: true }, 'needs a dataConverter'],
    ['uploads', 'files must be an object'],
  ])('%j are refused at once', (options, problem) => {
    expect(() => openFiles(options as FileStoreOptions, { app: '.' })).toThrow(
      expect.objectContaining({ code: 'InvalidConfig', message: expect.stringContaining(problem) }),
    );
  });

  it('are checked when polder.config.ts is loaded', async () => {
    const app = tempFolder({ 'polder.config.ts': 'export default { files: { folder: 1 } };' });
    await expect(loadConfig(app)).rejects.toThrow('files.folder must be text');
  });
});
