import { shorten, toJsonText } from '../../core/text.js';
import { timeText } from '../../operations/inspect/wording.js';
import type { CommonOptions } from '../command.js';
import { withConnection } from '../session/connection.js';
import { printJson, printNote, printResult, table, terminalLine } from '../terminal/output.js';

const VALUE_CHARACTERS = 60;

export function action(topic: string | undefined, key: string | undefined, options: CommonOptions): Promise<void> {
  return withConnection(options, { worker: true }, async ({ client }) => {
    const events = await client.untakenEvents({ topic, key });
    if (options.json) return printJson(events);
    if (events.length === 0) return printNote('No event is waiting to be taken.');
    const rows = events.map(({ topic, key, id, value, publishedAt, expiresAt, setAside = '' }) =>
      [
        topic,
        key,
        id,
        timeText(publishedAt),
        timeText(expiresAt),
        shorten(toJsonText(value), VALUE_CHARACTERS),
        setAside,
      ].map(terminalLine),
    );
    printResult(table([['TOPIC', 'KEY', 'ID', 'PUBLISHED', 'EXPIRES', 'VALUE', 'SET ASIDE'], ...rows]));
  });
}
