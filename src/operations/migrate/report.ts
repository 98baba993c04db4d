// What `migrate` takes and gives.

/** How to migrate open runs. */
export interface MigrateOptions {
  /** The runs. Without it, `all` must be set. */
  ids?: readonly string[];
  /** Every open run of the task queue. */
  all?: boolean;
  /** The folder of the app that the workers now run. The default is the client's `app`. */
  app?: string;
  /** Gives the plans. It changes nothing, and calls no model or tool. */
  dryRun?: boolean;
  /** Tools that may make a new write before a run's position. It also takes the names of sub-agents and topics. */
  allow?: readonly string[];
  /** Tools whose recorded writes stand though the code has other arguments, and nodes whose loss or change is meant. */
  accept?: readonly string[];
  /** Recorded in each run's history. Polder does not check it. */
  by?: string;
  /** How many runs at a time. The default is 4. */
  concurrency?: number;
  /** Once it aborts, no other run is begun. */
  signal?: AbortSignal;
  onProgress?: (run: RunMigration, progress: { done: number; total: number }) => void;
}

/** A call or a wait in a plan. The node of one in a sub-agent goes on from the node that runs that. */
export interface PlannedStep {
  kind: 'model' | 'read' | 'write' | 'approval' | 'question' | 'sleep' | 'message' | 'event' | 'publish' | 'agent';
  node: string;
  /** The tool, the topic or the sub-agent. */
  name?: string;
}

/** What a migration does to one run. */
export interface MigrationPlan {
  /** How many recorded calls and waits of each kind are not made again. */
  kept: Partial<Record<PlannedStep['kind'], number>>;
  /** What the code adds before the run's position. */
  added: PlannedStep[];
  /** What is recorded, and the code no longer comes to. An open request among these is withdrawn. */
  dropped: PlannedStep[];
  /** The values that a declared migration changes, in words. */
  reshaped: string[];
  /** Where the run will wait. If there is none, it ends. */
  standsAt: PlannedStep[];
  /** A new call was not made for this plan, so past it only structure and data flow are checked. */
  partial: boolean;
  /** The deployment's current version, if the run was pinned to another. */
  movesTo?: { deploymentName: string; buildId: string };
}

/** What came of one run. */
export interface RunMigration {
  id: string;
  /** `unchanged`: it goes on under this code as it is. `migratable`: only a dry run gives this. A refused run is untouched. */
  status: 'unchanged' | 'migratable' | 'migrated' | 'refused';
  /** Why it needs to be migrated, why it need not, or why it is refused and what to declare. */
  reason: string;
  /** The node that the reason is about. */
  node?: string;
  plan?: MigrationPlan;
}

/** What `migrate` gives. */
export interface MigrationReport {
  runs: RunMigration[];
  /** Renames of nodes that none of these runs has had, and open questions that go on in other words. */
  warnings: { node: string; message: string }[];
}
