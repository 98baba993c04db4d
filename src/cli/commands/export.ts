import type { CommonOptions } from '../command.js';
import { writeOutputFile } from '../files.js';
import { withConnection } from '../session/connection.js';
import { printJson, printNote } from '../terminal/output.js';

export async function action(id: string, options: CommonOptions & { out?: string; runId?: string }): Promise<void> {
  const exported = await withConnection(options, {}, ({ client }) => client.get(id).export({ runId: options.runId }));
  if (options.out === undefined) return printJson(exported);
  await writeOutputFile(options.out, `${JSON.stringify(exported)}\n`);
  printNote(`Wrote ${options.out}.`);
}
