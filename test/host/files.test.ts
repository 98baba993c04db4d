import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadEnvFile } from '../../src/app/app-files.js';
import { readText } from '../../src/cli/files.js';
import { decodeText, replaceFile } from '../../src/host/files.js';
import { tempFolder } from '../support/folders.js';

const ENCODINGS: Record<string, (text: string) => Buffer> = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-16LE': (text) => Buffer.from(text, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(text, 'utf16le').swap16(),
};

function saved(name: string, bytes: Uint8Array) {
  const dir = tempFolder();
  writeFileSync(join(dir, name), bytes);
  return { dir, file: join(dir, name) };
}

describe.each(Object.entries(ENCODINGS))('text in %s', (_name, encode) => {
  const texts = ['', '1', 'é', '{}', 'A=1\r\n', '{"q":"订单一在哪里？"}', 'a😀', '\x1b[1m', '<meta charset="gbk">é'];

  it.each(texts)('is read without a byte order mark: %j', (text) => {
    expect(decodeText(encode(text), { fatal: true })).toBe(text);
  });

  // In UTF-16 "一" and "😀" have a zero byte on the other side than a Latin letter has.
  it.each([...texts, '一', '😀', 'Привет'])('is read with one: %j', (text) => {
    expect(decodeText(encode(`\ufeff${text}`), { fatal: true })).toBe(text);
  });
});

describe('bytes that are neither', () => {
  it.each([
    ['Latin-1', Buffer.from('Zürich', 'latin1')],
    ['GBK', Buffer.from('b6a9b5a5', 'hex')],
    ['UTF-32', Buffer.from('fffe000061000000', 'hex')],
    ['UTF-16 that is cut short', Buffer.from('fffe610062', 'hex')],
    ['text with a zero byte', Buffer.from('abc\0')],
    ['an image', Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex')],
  ])('are refused by a command: %s', async (_name, bytes) => {
    await expect(readText(saved('input', bytes).file)).rejects.toThrow(/is not UTF-8 or UTF-16 text\. Save it as/);
  });

  it('cost a .env file nothing in a comment', () => {
    const env = {};
    loadEnvFile(saved('.env', Buffer.from('# Schlüssel\nA=1', 'latin1')).dir, env);
    expect(env).toEqual({ A: '1' });
  });
});

describe('a file that is replaced', () => {
  it('is a new file in a folder that is made for it, with no draft left', () => {
    const folder = join(tempFolder(), 'dist');
    const file = join(folder, 'bundle.js');
    replaceFile(file, 'old');
    const { ino } = statSync(file);
    replaceFile(file, 'new');
    expect(statSync(file).ino).not.toBe(ino);
    expect(readFileSync(file, 'utf8')).toBe('new');
    expect(readdirSync(folder)).toEqual(['bundle.js']);
  });

  it('keeps its permissions, and a link to it', () => {
    const dir = tempFolder();
    const [file, link] = [join(dir, 'file'), join(dir, 'link')];
    writeFileSync(file, 'old', { mode: 0o600 });
    symlinkSync(file, link);
    replaceFile(link, 'new');
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect(readFileSync(file, 'utf8')).toBe('new');
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });
});
