import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';

/** The shell becomes the program. Its helper waits for the end of stdin, which comes when the parent is gone. */
const TIE = 'exec 3<&0; (read -r _ <&3; kill -9 $$) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

/** Go prints the reason for a panic first, and then 8 KB of stack. */
const TAIL_LENGTH = 32_000;

/** Starts a program that cannot outlive this process, even one that is killed outright. */
export function spawnTied(
  file: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv = process.env,
): ChildProcessWithoutNullStreams {
  // On Windows, Node ties every child to its parent.
  return process.platform === 'win32'
    ? spawn(file, args, { env, windowsHide: true })
    : spawn('/bin/sh', ['-c', TIE, 'polder', file, ...args], { env });
}

/** Collects the end of what a program prints, and gives its last line. */
export function lastWords(child: ChildProcessWithoutNullStreams): () => string {
  const tails = [child.stderr, child.stdout].map((stream) => {
    let tail = '';
    stream.setEncoding('utf8').on('data', (text: string) => {
      tail = (tail + text).slice(-TAIL_LENGTH);
    });
    return () => tail.trim().split('\n');
  });
  return () => {
    const lines = tails.map((tail) => tail()).find(([first]) => first) ?? [];
    const line = lines.findLast((text) => /^(error|critical|panic)\b/i.test(text)) ?? lines.at(-1);
    return line?.trim().replace(/\.$/, '') ?? `it ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`;
  };
}
