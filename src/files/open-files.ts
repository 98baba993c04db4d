import type { DataConverter } from '@temporalio/common';
import { join, resolve } from 'node:path';
import { AgentError } from '../core/failure.js';
import type { Files } from '../core/files.js';
import { dataFolder } from '../host/data-folder.js';
import { checkedFiles } from './checked-files.js';
import { encodedStore } from './encoded-store.js';
import { folderStore } from './folder-store.js';
import { s3Store } from './s3-store.js';
import { checkStoreOptions, type FileStoreOptions } from './store-options.js';
import type { Store } from './store.js';

export type { FileStoreOptions, S3Credentials, S3Options } from './store-options.js';

function storeOf({ folder, s3 }: FileStoreOptions, app: string): Store {
  if (s3) return s3Store(s3);
  if (folder) return folderStore(resolve(app, folder));
  return folderStore(join(dataFolder(app), 'files'), dataFolder(app));
}

/** Throws `InvalidConfig` at once. It touches nothing, and loads no S3 library, until the first read or write. */
export function openFiles(
  options: FileStoreOptions | undefined,
  context: { app: string; dataConverter?: DataConverter },
): Files {
  checkStoreOptions(options);
  const codecs = context.dataConverter?.payloadCodecs ?? [];
  const encrypts = options?.encrypt ?? codecs.length > 0;
  if (encrypts && codecs.length === 0)
    throw new AgentError('InvalidConfig', 'files.encrypt needs a dataConverter with payloadCodecs.');
  return checkedFiles(encodedStore(storeOf(options ?? {}, context.app), codecs, encrypts));
}
