// What a hosted Temporal has before it: TLS, a client certificate and an API key. It is on loopback.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer, type Http2Session } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

const UNAUTHENTICATED = '16';

function certify(dir: string) {
  const openssl = (words: string) => execFileSync('openssl', words.split(' '), { cwd: dir, stdio: 'pipe' });
  const make = (name: string) =>
    `req -x509 -days 1 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout ${name}.key -out ${name}.pem -subj /CN=${name}`;
  openssl(make('ca'));
  for (const name of ['server', 'client']) {
    const extensions = '-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1';
    openssl(`${make(name)} -CA ca.pem -CAkey ca.key ${extensions}`);
  }
}

/** Writes ca.pem, client.pem and client.key into `dir`. */
export async function startTlsFront(options: { dir: string; upstream: string; apiKey: string }) {
  certify(options.dir);
  const [ca, cert, key] = ['ca.pem', 'server.pem', 'server.key'].map((name) => readFileSync(join(options.dir, name)));
  const front = createSecureServer({ ca, cert, key, requestCert: true, rejectUnauthorized: true });
  const upstream = connect(`http://${options.upstream}`);
  const sessions: Http2Session[] = [upstream];
  const methods = new Set<string>();
  front.on('session', (session) => sessions.push(session));
  front.on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    if (headers.authorization !== `Bearer ${options.apiKey}`) {
      const refusal = { ':status': 200, 'content-type': 'application/grpc', 'grpc-status': UNAUTHENTICATED };
      return stream.respond(refusal, { endStream: true });
    }
    methods.add(headers[':path']?.split('/').at(-1) ?? '');
    const onward = upstream.request({ ...headers, ':scheme': 'http' });
    let trailers = {};
    onward.on('error', () => stream.destroy());
    onward.on('trailers', (sent) => (trailers = sent));
    onward.on('response', (response) => {
      if (stream.destroyed) return;
      if ('grpc-status' in response) return stream.respond(response, { endStream: true });
      stream.respond(response, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers(trailers));
      onward.pipe(stream);
    });
    stream.on('close', () => onward.destroy()).pipe(onward);
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const session of sessions) session.destroy();
    front.close();
  });
  return { address: `127.0.0.1:${(front.address() as AddressInfo).port}`, methods };
}
