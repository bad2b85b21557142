/** What Tenure writes beside the agent. */
export interface Settings {
  socket: string;
  /** Where that link leads. The preload adds it. */
  address: string;
  /** What loads the preload: as it is inherited, and as it is added to a process's own options. */
  options: string;
  addedOptions: string;
  /** The mean bytes between two samples. */
  interval: number;
  totals: boolean;
  track: boolean;
  limitInlining: boolean;
  dumpAtStart: boolean;
  dumpAtLimit: boolean;
  attached: boolean;
}

/** Our native code. `agents/addon/lib.rs` describes each function. */
export interface Addon {
  fork(socket: string, token: string, waitMs: number, inChild: () => void): boolean;
  exchange(line: string): string;
  runWhenIdle(): void;
  watchCollections(): void;
  takeCollections(): string;
  unwatchCollections(): void;
  limitInlining(bytes: number): boolean;
  restoreInlining(): boolean;
  connect(socket: string): number;
  peek(descriptor: number, waitMs: number): string | undefined;
  listen(descriptor: number, onReadable: () => void): void;
  stopListening(): void;
}

/** What a thread tells the relay. It waits until the relay sets `done`. */
export interface Call {
  reason: 'starting' | 'ending' | 'signalling' | 'killing';
  /** A thread's id, or for the last two a process's. */
  id: number;
  done: Int32Array;
  /** In nanoseconds. */
  time: bigint;
  lock: Int32Array;
}

/** Where a forked child is expected, and how long to wait for a quiet moment. */
export interface Fork {
  socket: string;
  token: string;
  wait_ms: number;
  when_idle: boolean;
}

/** What Tenure asks of a thread. */
export type Request =
  | { ask: 'begin' | 'measure' | 'poll' | 'release' }
  | { ask: 'dump'; path: string; max_heap: number }
  | { ask: 'write' }
  | ({ ask: 'fork' } & Fork)
  | { ask: 'maps'; scripts: string[] };

/** One thread's end of the inspector protocol. */
export interface Inspector {
  post(method: string, params?: object): Promise<any>;
  onEvent: (method: string, params: any) => void;
  /** Best done while the thread is held, since Node may abort if it is ending. */
  close(): Promise<void>;
  /** The thread has ended, or the inspector is closed. */
  gone: Promise<void>;
}

/** A child, as Node describes it to its own bindings. */
export interface Spawn {
  file: string;
  args: string[];
  envPairs: string[];
  cwd?: string;
  uid?: number;
}
