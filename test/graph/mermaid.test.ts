import { asMermaidDiagram, singleRunStrategy } from 'polder';
import { expect, it } from 'vitest';

it('draws a loop with the real names of its conditions', () => {
  expect(asMermaidDiagram(singleRunStrategy())).toBe(`---
title: singleRun
---
stateDiagram-v2
    state "request" as request_1
    state "execute" as execute_2
    state "sendResults" as sendResults_3
    [*] --> request_1
    execute_2 --> sendResults_3
    request_1 --> execute_2 : onToolCalls
    request_1 --> [*] : onTextMessage
    sendResults_3 --> execute_2 : onToolCalls
    sendResults_3 --> [*] : onTextMessage`);
});
