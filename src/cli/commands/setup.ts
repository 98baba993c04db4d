import type { Connection } from '@temporalio/client';
import { AgentError, messageOf } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import { LABEL_INDEX } from '../../format/names.js';
import { hasLabelIndex } from '../../host/label-index.js';
import type { CommonOptions } from '../command.js';
import { withConnection } from '../session/connection.js';
import { printJson, printNote } from '../terminal/output.js';

const KEYWORD_LIST = 7;

export function action(options: CommonOptions): Promise<void> {
  return withConnection(options, {}, async ({ client: { client } }) => {
    const { namespace } = client.options;
    const added = !(await hasLabelIndex(client));
    try {
      const request = { namespace, searchAttributes: { [LABEL_INDEX]: KEYWORD_LIST } };
      if (added) await (client.connection as Connection).operatorService.addSearchAttributes(request);
    } catch (cause) {
      const message = `The server did not register the search attribute: ${messageOf(cause)}. Have its operator add ${LABEL_INDEX}, of the type KeywordList, to the namespace ${preview(namespace)}.`;
      throw new AgentError('InvalidConfig', message, { cause });
    }
    if (options.json) printJson({ namespace, searchAttribute: LABEL_INDEX, added });
    else if (added)
      printNote(`Registered ${LABEL_INDEX}. Runs that start from a minute on can be found by their labels.`);
    else printNote(`The namespace already has ${LABEL_INDEX}.`);
  });
}
