import { fileURLToPath } from 'node:url';
import { Worker, type NativeConnection } from '@temporalio/worker';
import { agentsPlugin, createWorker } from 'polder/worker';
import * as activities from './activities.js';

const app = fileURLToPath(new URL('..', import.meta.url));
const workflowsPath = fileURLToPath(new URL('workflows.ts', import.meta.url));

export async function workerWithPlugin(connection: NativeConnection, taskQueue: string): Promise<Worker> {
  // #region plugin
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowsPath,
    activities,
    plugins: [agentsPlugin({ app })],
  });
  // #endregion
  return worker;
}

export async function workerWithBundle(codePath: string, taskQueue: string): Promise<Worker> {
  // #region bundle
  const worker = await createWorker({ app, taskQueue, workflowBundle: { codePath } });
  // #endregion
  return worker;
}
