import { randomUUID } from 'node:crypto';
import type { App } from '../../app/load-app.js';
import { preview, suggestion } from '../../core/text.js';
import { declaredTopics, type Topic } from '../../graph/topic.js';
import { readInput } from '../arguments.js';
import type { CommonOptions } from '../command.js';
import { appAtHand } from '../session/app-at-hand.js';
import { withConnection } from '../session/connection.js';
import { printJson, printNote, terminalLine } from '../terminal/output.js';

/** An event can be published where the app's code is not. Then the run that gets it checks it. */
function topicAtHand(name: string, app: App | undefined): Topic<unknown> | undefined {
  const topics = declaredTopics();
  if (!app || topics.has(name)) return topics.get(name);
  printNote(
    terminalLine(
      `The app declares no topic ${preview(name)}, so the event is not checked.${suggestion(name, [...topics.keys()])}`,
    ),
  );
  return undefined;
}

export async function action(
  name: string,
  key: string,
  argument: string,
  options: CommonOptions & { id?: string; ttl?: number },
): Promise<void> {
  const app = await appAtHand(options);
  const topic = topicAtHand(name, app);
  const value = await readInput(argument, topic?.schema, 'The event');
  const { id = randomUUID(), ttl } = options;
  await withConnection(options, { app }, ({ client }) => client.publish(name, value, { key, id, ttl }));
  if (options.json) printJson({ topic: name, key, id });
  else printNote(terminalLine(`Published the event ${id} for ${name} ${key}.`));
}
