export interface Task {
  agent: string;
  task: string;
}

export interface SubagentArguments extends Partial<Task> {
  tasks?: Task[];
  chain?: Task[];
  readOnly?: boolean;
  background?: boolean;
  worktree?: boolean;
}
