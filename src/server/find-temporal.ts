// Where Temporal's command-line program is, or comes from.
import { once } from 'node:events';
import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { AgentError, messageOf } from '../core/failure.js';
import { cacheFolder } from '../host/own-files.js';
import { withLock } from './holder-lock.js';
import { lastWords, spawnTied } from './tied-process.js';
import which from 'which';

const EXE = process.platform === 'win32' ? '.exe' : '';
const CONDA_PROGRAMS = ['micromamba', 'mamba', 'conda'];
const INSTALL_TIMEOUT_MS = 10 * 60_000;

type Notify = (note: string) => void;

interface Source {
  name: string;
  install(folder: string): Promise<void>;
}

/** By its path, or by its name in these folders. The default is those of `PATH`. */
function findProgram(name: string, folders?: string[]): string | undefined {
  const found = which.sync(name, { nothrow: true, path: folders?.join(delimiter), pathExt: EXE });
  return found ? resolve(found) : undefined;
}

function programIn(prefix: string): string | undefined {
  return findProgram('temporal', [join(prefix, 'bin'), join(prefix, 'Library/bin'), prefix]);
}

function condaForge(program: string): Source {
  return {
    name: `conda-forge, with ${basename(program)}`,
    async install(prefix) {
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      const child = spawnTied(program, ['create', '--yes', '--prefix', prefix, ...channel, 'temporalio-cli']);
      const reason = lastWords(child);
      const timer = setTimeout(() => child.kill('SIGKILL'), INSTALL_TIMEOUT_MS);
      await once(child, 'close').finally(() => clearTimeout(timer));
      if (child.exitCode !== 0) throw new Error(reason());
    },
  };
}

const sdkDownload: Source = {
  name: "Temporal's download site",
  async install(downloadDir) {
    mkdirSync(downloadDir);
    // The SDK downloads only in order to start a server.
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const server = { executable: { type: 'cached-download', downloadDir } } as const;
    await (await TestWorkflowEnvironment.createLocal({ server })).teardown();
    const [downloaded] = readdirSync(downloadDir);
    if (downloaded) renameSync(join(downloadDir, downloaded), join(downloadDir, `temporal${EXE}`));
  },
};

function sources(): Source[] {
  // A shell that has been set up for these has them as functions, and their files in variables.
  const { MAMBA_EXE = '', CONDA_EXE = '' } = process.env;
  const programs = [...CONDA_PROGRAMS, MAMBA_EXE, CONDA_EXE].map((name) => findProgram(name));
  return [...[...new Set(programs)].filter((program) => program !== undefined).map(condaForge), sdkDownload];
}

function notInstalled(reasons: string[]): AgentError {
  return new AgentError(
    'ServerUnavailable',
    `Temporal's CLI is not on PATH, and could not be installed (${reasons.join('; ')}). Install it ("brew install temporal", or see https://docs.temporal.io/cli), or set TEMPORAL_CLI_PATH to its file.`,
  );
}

/** The program appears in `home` whole or not at all. */
async function install(home: string, onNote: Notify): Promise<string> {
  const draft = `${home}.partial`;
  const clear = (folder: string): void => rmSync(folder, { recursive: true, force: true });
  const reasons: string[] = [];
  for (const source of sources()) {
    onNote(`Installing Temporal's CLI from ${source.name}, into ${home}. This happens once.`);
    try {
      clear(draft);
      await source.install(draft);
      clear(home);
      renameSync(draft, home);
      const program = programIn(home);
      if (program) return program;
      reasons.push(`${source.name}: the package has no program`);
    } catch (error) {
      clear(draft);
      reasons.push(`${source.name}: ${messageOf(error).split('\n')[0]}`);
    }
  }
  throw notInstalled(reasons);
}

/** TEMPORAL_CLI_PATH, PATH, the user's cache, conda-forge, the SDK's download: the first that has it. */
export async function findTemporal(onNote: Notify): Promise<string> {
  const given = process.env.TEMPORAL_CLI_PATH;
  if (given) {
    if (findProgram(resolve(given))) return resolve(given);
    throw new AgentError(
      'InvalidConfig',
      `TEMPORAL_CLI_PATH is "${given}", which is not a program. Set it to the file of Temporal's CLI, or unset it.`,
    );
  }
  const home = join(cacheFolder(), 'temporal-cli');
  const found = findProgram('temporal') ?? programIn(home);
  if (found) return found;
  const onWait = (): void => onNote("Waiting for another process, which is installing Temporal's CLI.");
  return withLock(`${home}.lock`, onWait, async () => programIn(home) ?? install(home, onNote)).catch(
    (error: unknown) => {
      throw error instanceof AgentError ? error : notInstalled([messageOf(error)]);
    },
  );
}
