// The page's data, as ../data.go writes it. Times are milliseconds since 1970, and lengths are milliseconds.

interface Index {
  verdict?: string[];

  notes?: string[];
  leftOut?: string[];
  whyEmpty: string;
  files: number;
  failed: number;
  servers: Server[];
  /** In order of start. */
  rows: Row[];
  findings: Finding[];
  groups: Group[];
  startups: { phases?: string[]; rows?: Startup[] };
  chunkSize: number;
}

interface Server {
  name: string;
  service: string;
  cluster?: string;
}

interface Row {
  id: string;
  kind: "request" | "block" | "etcd" | "startup" | "shutdown" | "incident";
  server: number;
  start: number;
  length: number;
  name: string;
  object?: string;
  client?: string;
  address?: string;
  user?: string;
  block?: string;
  cause?: string;
  status?: number;
  error?: string;
  stream?: boolean;
  bar?: Part[];
}

interface Part {
  class: string;
  length: number;
}

interface Finding {
  cause: string;
  basis: "measured" | "inferred";
  severity: "harmless" | "minor" | "degraded" | "failing";
  title: string;
  summary: string;
  details?: string[];
  next?: string;
  start: number;
  end: number;
  held: number;
  victims?: number[];
  suspects?: number[];
  evidence?: { what: string; file: string; line: number; rows?: number[] }[];
}

interface Group {
  summary: string;
  details?: string[];
  findings: number[];
}

interface Startup {
  row: number;
  version: string;
  outcome: "ready" | "died" | "unfinished";
  slowest: string;
  total: Cell;
  phases: Cell[];
}

interface Cell {
  length: number;
  unfinished?: boolean;
  outlier?: boolean;
}

interface Waterfall {
  resource?: Pair[];
  spans: Span[];
  latencies?: { layer: string; class: string; length: number }[];
  leftOut?: number;
}

interface Span {
  depth: number;
  kind: string;
  name: string;
  class?: string;
  spent?: string;
  offset: number;
  length: number;
  unattributed?: number;
  inferred?: string[];
  incomplete?: boolean;
  error?: string;
  attributes?: Pair[];
  events?: { offset: number; text: string; count?: number }[];
  links?: { trace: string; relation: string }[];
  origin?: { file: string; line: number; text?: string[] };
}

type Pair = [key: string, value: string];

/** A stretch of time. */
interface Period {
  start: number;
  end: number;
}
