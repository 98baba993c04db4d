import type { ReactNode } from 'react';
import type { Failure } from '../../core/failure.js';
import { Text } from '../ui/values.js';

export function FailureText({ of: { code, node, message } }: { of: Failure }): ReactNode {
  return (
    <>
      <p>
        <b className="toned">{code}</b> {node && <span className="faint">at {node}</span>}
      </p>
      <Text>{message}</Text>
    </>
  );
}

export function FailureBlock({ of: failure }: { of: Failure }): ReactNode {
  return (
    <div className="message bad">
      <FailureText of={failure} />
    </div>
  );
}
