// The inside of a worker process that a benchmark starts.

/** What the benchmark passed. */
export const settings = JSON.parse(process.argv[2]);

/** Runs the worker, and answers each message with the memory in use. */
export async function serve(worker) {
  process.on('disconnect', () => process.exit(1));
  process.on('message', () => {
    globalThis.gc?.();
    process.send(process.memoryUsage());
  });
  process.send('ready');
  await worker.run();
}
