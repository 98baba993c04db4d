// The options with which `run` and `chat` start a run.
import mime from 'mime/lite';
import { openAsBlob, statSync } from 'node:fs';
import { basename } from 'node:path';
import type { AgentClient } from '../../client/agent-client.js';
import type { RunOptions } from '../../client/run-options.js';
import type { FileRef } from '../../core/files.js';
import { checkedLabels } from '../../format/labels.js';
import type { AgentDefinition } from '../../graph/agent-definition.js';
import type { ModelId } from '../../prompt/messages.js';
import { readInput, readJson } from '../arguments.js';
import { UsageError } from '../exit.js';

export interface StartFlags {
  model?: ModelId;
  caller?: string;
  label?: Record<string, string>;
  storage?: string;
}

export async function runOptionsOf(
  { model, caller, label, storage }: StartFlags,
  agent?: AgentDefinition,
): Promise<RunOptions> {
  const needsCaller = caller !== undefined || agent?.caller !== undefined;
  return {
    model,
    labels: checkedLabels(label),
    caller: needsCaller ? await readInput(caller, agent?.caller, 'The --caller') : undefined,
    storage: storage === undefined ? undefined : ((await readJson(storage, 'The --storage')) as RunOptions['storage']),
  };
}

export async function uploadFile(client: AgentClient, file: string): Promise<FileRef> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`There is no file "${file}". Check --attach.`);
  return client.upload(await openAsBlob(file), {
    name: basename(file),
    mediaType: mime.getType(file) ?? 'application/octet-stream',
  });
}
