import { Signal } from '../signal';
import { readPacket } from './packet';
import type { Transport } from './transport';
import type {
  Edges, Frame, NodeBounds, Progress, Recipe, Scene, SkeletonFile, State, Weights,
} from './types';

/** A route's query. What is undefined is left out. */
export type Options = Record<string, string | number | number[] | undefined>;

interface JsonRoutes {
  state: State;
  progress: Progress;
  bounds: NodeBounds;
  humanoid: SkeletonFile;
  recipe: Recipe;
}

interface PacketRoutes {
  scene: Scene;
  frame: Frame;
  edges: Edges;
  weights: Weights;
}

export type PoseRoute = 'pose' | 'morph' | 'drag' | 'reset';
export type EditRoute = 'open' | 'commit' | 'undo' | 'redo' | 'rig' | 'simulate' | 'optimize'
  | 'step' | 'draft' | 'physics' | 'settings';

/** These answer for whatever file is open, which is how a tab learns of another. */
const FOR_ANY_DOCUMENT = new Set(['state', 'progress', 'cancel']);

/** A call that failed. The status is the server's, or `unreachable`. */
export class CallError extends Error {
  constructor(readonly status: string, message: string) {
    super(message);
  }
}

async function failureOf(response: Response): Promise<CallError> {
  const fallback = { status: 'io', message: `The server answered ${String(response.status)}.` };
  const { status, message } = await response.json().catch(() => fallback) as typeof fallback;
  return new CallError(status, message);
}

/** The routes of docs/view-routes.md, with their types. */
export class Client {
  /** Told after each call whether this page's server could be reached. */
  readonly reached = new Signal<[boolean]>();
  /** The file that this page shows. Tabs share the server, which refuses calls for any other. */
  document: number | undefined;
  /** The last revision up to which this page has seen every change. */
  revision = 0;
  /** The route of the POST that awaits its answer. */
  posting: string | null = null;

  constructor(private readonly transport: Transport) {}

  async json<Route extends keyof JsonRoutes>(
    route: Route,
    options: Options = {},
  ): Promise<JsonRoutes[Route]> {
    const response = await this.call('GET', route, options);
    return await response.json() as JsonRoutes[Route];
  }

  async packet<Route extends keyof PacketRoutes>(
    route: Route,
    options: Options = {},
  ): Promise<PacketRoutes[Route]> {
    const response = await this.call('GET', route, options);
    return readPacket(await response.arrayBuffer()) as PacketRoutes[Route];
  }

  async image(options: Options): Promise<Blob> {
    const response = await this.call('GET', 'image', options);
    return response.blob();
  }

  async pose(route: PoseRoute, options: Options): Promise<Frame> {
    const response = await this.post(route, options);
    return this.noted(readPacket(await response.arrayBuffer()) as Frame);
  }

  async paint(options: Options, points: number[]): Promise<Weights> {
    const response = await this.post('paint', options, Float64Array.from(points));
    return this.noted(readPacket(await response.arrayBuffer()) as Weights);
  }

  async edit(
    route: EditRoute,
    options: Options = {},
    body?: BodyInit,
  ): Promise<State & { result?: unknown }> {
    const response = await this.post(route, options, body);
    return this.noted(await response.json() as State);
  }

  async save(options: Options): Promise<Blob> {
    const response = await this.post('save', options);
    return response.blob();
  }

  async cancel(): Promise<void> {
    await this.call('POST', 'cancel');
  }

  /** A gap in the revisions is another tab's work, which is still to be read. */
  private noted<Reply extends { revision?: number }>(reply: Reply): Reply {
    if (reply.revision === this.revision + 1) {
      this.revision++;
    }
    return reply;
  }

  private async post(route: string, options: Options, body?: BodyInit): Promise<Response> {
    this.posting = route;
    try {
      return await this.call('POST', route, options, body);
    } finally {
      this.posting = null;
    }
  }

  private async call(
    method: 'GET' | 'POST',
    route: string,
    options: Options = {},
    body?: BodyInit,
  ): Promise<Response> {
    const document = FOR_ANY_DOCUMENT.has(route) ? undefined : this.document;
    const given = Object.entries<Options[string]>({ document, ...options })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]): [string, string] => [name, String(value)]);
    const response = await this.transport.send({ method, route, options: given, body });
    this.reached.emit(response !== null);
    if (response === null) {
      throw new CallError('unreachable', 'The server cannot be reached.');
    }
    if (!response.ok) {
      throw await failureOf(response);
    }
    return response;
  }
}
