import { randomUUID } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import { checkOpenRuns } from '../../../src/operations/replay/replay.js';
import { withReplayer } from '../../../src/operations/replay/replayer.js';
import { Case, deploy, newApp, oldApp, until } from '../../support/cases.js';

function newDeployment() {
  const [taskQueue, deploymentName] = [randomUUID(), randomUUID()];
  return async function release(folder: string, buildId: string) {
    const app = await deploy(folder, taskQueue, {
      workerDeploymentOptions: {
        useWorkerVersioning: true,
        version: { deploymentName, buildId },
        defaultVersioningBehavior: 'PINNED',
      },
    });
    onTestFinished(() => app.close());
    const { workflowService } = app.client.client;
    // The server learns of a version from its worker's first poll.
    await until(() =>
      workflowService
        .setWorkerDeploymentCurrentVersion({ namespace: 'default', deploymentName, buildId })
        .catch(() => false),
    );
    return app;
  };
}

it('keeps a pinned run on its version through a rename, and the gate lets it be', async () => {
  const release = newDeployment();
  const app = await release(oldApp, 'one');
  const one = await new Case(() => app).start('renamed');
  const request = await one.request();
  await release(newApp, 'two');
  expect(
    await withReplayer(newApp, (replayer) => checkOpenRuns(app.client.client, app.taskQueue, replayer)),
  ).toMatchObject({
    pinned: [one.id],
    broken: [],
  });
  await one.run.answer(request, 'yes');
  expect(await one.run.result()).toBe(one.ledger);
});

it.each([
  ['buggy', 'still there'],
  ['nested', 'gone'],
])('resumes the pinned run of %s on the version with the fix, when the old workers are %s', async (agent, workers) => {
  const release = newDeployment();
  let app = await release(oldApp, 'one');
  const one = await new Case(() => app).start(agent);
  expect(await one.failure()).toMatchObject({ code: 'NodeFailed' });
  if (workers === 'gone') await app.close();
  app = await release(newApp, 'two');

  expect(await one.run.resume()).toMatchObject({ movesTo: { buildId: 'two' } });

  expect(await one.run.result()).toBe(one.ledger);
  expect(one.entries().filter((entry) => entry === 'pay')).toHaveLength(1);
});
