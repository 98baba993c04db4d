import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agentNamed, loadApp } from '../../../src/app/load-app.js';
import { playAsItHappened } from '../../../src/operations/playback/as-it-happened.js';
import { importRun } from '../../../src/record/history-file.js';
import { wholeRecording } from '../../../src/record/whole-recording.js';
import { appOf, folders, historiesIn, playsInMemory } from '../../releases/recorded.js';

test.each(folders)('every stored run of %s plays in memory to the end that it had', async (folder) => {
  const app = await loadApp(appOf(folder));
  for (const file of historiesIn(folder).filter(playsInMemory)) {
    const run = await importRun(JSON.parse(readFileSync(file, 'utf8')), file, app.config.dataConverter);
    const recording = wholeRecording(run);
    const { root, parted } = await playAsItHappened(agentNamed(app, recording.agent), recording, app);
    const { status, output, failure } = recording.ending ?? {};
    const { result } = root;
    expect
      .soft({
        file,
        parted: parted && `${parted.call.kind} ${parted.call.site.id}`,
        untaken: root.reenactment.script.untaken.map(({ kind, id }) => `${kind} ${id}`),
        end: result?.ok ? result.value : result?.error.code,
      })
      .toEqual({ file, untaken: [], end: status === 'completed' ? output : failure?.code });
  }
});
