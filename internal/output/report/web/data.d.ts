// The page's data, as ../data.go writes it. Times are milliseconds since 1970, and lengths are milliseconds.

interface Index {
  status: "failing" | "degraded" | "minor" | "ok" | "unknown";
  verdict?: string[];
  warnings?: string[];
  notes?: string[];
  files: number;
  anonymized?: boolean;
  /** In order of node. */
  servers: Server[];
  /** In order of start. */
  rows: Row[];
  diagnoses: Diagnosis[];
  findings: Finding[];
  moments?: Moment[];
  outages?: Period[];
  time: { parts?: Part[]; inferred: number };
  startups: { phases?: string[]; rows?: Startup[] };
  broken?: { attempts?: Attempt[]; lines?: TellingLine[]; kinds: number };
  traffic?: Traffic;
  chunkSize: number;
}

interface Server {
  place: string;
  instance?: string;
  service: string;
  cluster?: string;
  counted?: boolean;
}

interface Row {
  /** In Index.rows. The page adds it. */
  place: number;
  id: string;
  kind: "request" | "block" | "etcd" | "startup" | "shutdown" | "incident";
  server: number;
  start: number;
  length: number;
  name: string;
  object?: string;
  client?: string;
  agent?: string;
  address?: string;
  user?: string;
  block?: string;
  webhooks?: string;
  cause?: string;
  status?: number;
  error?: string;
  stream?: boolean;
  untimed?: boolean;
  severity?: Severity;
  mark?: string;
  bar?: Part[];
}

interface Part {
  class: string;
  length: number;
  inferred?: boolean;
}

type Severity = "harmless" | "minor" | "degraded" | "failing";
type Basis = "measured" | "inferred";

interface Diagnosis extends Period {
  cause: string;
  culprit?: string;
  cluster?: string;
  alternatives?: string[];
  episodes: number;
  victims?: number;
  requests?: number;
  severity: Severity;
  basis: Basis;
  title: string;
  summary: string;
  chain?: string[];
  evidence?: Evidence[];
  ruledOut?: { cause: string; why: string }[];
  next?: string;
  command?: string;
  link?: string;
  findings: number[];
}

interface Finding extends Period {
  cause: string;
  basis: Basis;
  severity: Severity;
  title: string;
  summary: string;
  details?: string[];
  next?: string;
  held: number;
  rows: number[];
  leftOut?: number;
  suspects?: number[];
  evidence?: Evidence[];
}

interface Evidence {
  what: string;
  file?: string;
  line?: number;
  row?: number;
}

interface Moment {
  time: number;
  server?: string;
  what: string;
  finding?: number;
  row?: number;
}

interface Attempt {
  name: string;
  start: number;
  length: number;
  outcome: string;
  stoppedIn?: string;
  error?: string;
  row?: number;
}

interface TellingLine extends Evidence {
  row: number;
  count: number;
}

interface Traffic {
  covers: string;
  latencies: number[];
  servers: Tally;
  users: Tally;
  kinds: Tally;
  lists: Tally;
}

interface Tally {
  step: number;
  buckets: Period[];
  series: Series[];
}

interface Series {
  name: string;
  detail?: string;
  server?: number;
  objective?: number;
  rest?: boolean;
  counts: Counts[];
}

/** Read by src/traffic/figures.js. */
type Counts = number[];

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
  webhook?: string;
  offset: number;
  length: number;
  unattributed?: number;
  inferred?: string[];
  incomplete?: boolean;
  error?: string;
  attributes?: Pair[];
  events?: { offset: number; text: string; count?: number }[];
  links?: { trace: string; relation: string }[];
  origin?: Origin;
}

interface Origin {
  file: string;
  line: number;
  text?: string[];
  abridged?: boolean;
}

type Pair = [key: string, value: string];

/** A stretch of time. */
interface Period {
  start: number;
  end: number;
}
