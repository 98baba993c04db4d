import type { Command } from 'commander';
import { defineCommand, type CommonOptions } from '../command.js';
import { printJson, printResult } from '../output.js';

async function graph(name: string, options: CommonOptions): Promise<void> {
  const { agentNamed, loadApp } = await import('../../app/load-app.js');
  const { asMermaidDiagram } = await import('../../graph/mermaid.js');
  const mermaid = asMermaidDiagram(agentNamed(await loadApp(options.app), name).strategy.typed());
  if (options.json) printJson({ agent: name, mermaid });
  else printResult(mermaid);
}

export const graphCommand: Command = defineCommand('graph', "Print an agent's graph as a Mermaid diagram")
  .argument('<agent>', 'an agent that agents.ts exports')
  .action(graph);
