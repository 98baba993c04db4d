// The studio's built files. page.ts imports this by the package's name, since only the installed file knows where they are.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '../host/own-files.js';

const FOLDER = join(packageRoot, 'dist', 'studio');

/** Only a name that the folder lists is read, so none leads out of it. */
export async function pageFile(name: string): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const isThere = (await readdir(FOLDER, { withFileTypes: true })).some((file) => file.isFile() && file.name === name);
  return isThere ? new Uint8Array(await readFile(join(FOLDER, name))) : undefined;
}
