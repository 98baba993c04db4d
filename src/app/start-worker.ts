import { NativeConnection, Worker, type WorkerOptions } from '@temporalio/worker';
import { serverTarget, serverUnavailable, type ServerTarget } from '../host/connect.js';

/** A worker on the given connection, or else on one of its own, which it closes when it has run. */
export async function connectedWorker(options: WorkerOptions, target?: ServerTarget): Promise<Worker> {
  if (options.connection) return Worker.create(options);
  const server = target ?? serverTarget();
  const connection = await NativeConnection.connect(server.connectionOptions).catch((error: unknown) => {
    throw serverUnavailable(server, error);
  });
  try {
    const runWorker = (worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> =>
      next(worker).finally(() => connection.close());
    const plugins = [...(options.plugins ?? []), { name: 'polder.connection', runWorker }];
    return await Worker.create({ ...options, namespace: options.namespace ?? server.namespace, connection, plugins });
  } catch (error) {
    await connection.close();
    throw error;
  }
}
