import { writeFile } from 'node:fs/promises';
import { messageOf } from '../core/failure.js';
import { UsageError } from './exit.js';

export async function writeOutputFile(file: string, text: string): Promise<void> {
  await writeFile(file, text).catch((error: unknown) => {
    throw new UsageError(`Cannot write "${file}": ${messageOf(error)}. Check the path.`);
  });
}
