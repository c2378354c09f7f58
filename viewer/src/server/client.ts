import { Signal } from '../signal';
import { readPacket } from './packet';
import type { Transport } from './transport';
import type { Edges, Frame, Progress, Scene, State, Weights } from './types';

/** A route's query. What is undefined is left out. */
export type Options = Record<string, string | number | number[] | undefined>;

interface JsonRoutes {
  state: State;
  progress: Progress;
}

interface PacketRoutes {
  scene: Scene;
  frame: Frame;
  edges: Edges;
  weights: Weights;
}

export type PoseRoute = 'pose' | 'morph' | 'drag' | 'reset';
export type EditRoute = 'open' | 'commit' | 'undo' | 'redo' | 'rig' | 'simulate' | 'optimize';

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

  constructor(private readonly transport: Transport) {}

  async json<Route extends keyof JsonRoutes>(route: Route): Promise<JsonRoutes[Route]> {
    const response = await this.call('GET', route);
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
    const response = await this.call('POST', route, options);
    return readPacket(await response.arrayBuffer()) as Frame;
  }

  async paint(options: Options, points: number[]): Promise<Weights> {
    const response = await this.call('POST', 'paint', options, Float64Array.from(points));
    return readPacket(await response.arrayBuffer()) as Weights;
  }

  async edit(
    route: EditRoute,
    options: Options = {},
    body?: BodyInit,
  ): Promise<State & { result?: unknown }> {
    const response = await this.call('POST', route, options, body);
    return await response.json() as State;
  }

  async save(options: Options): Promise<Blob> {
    const response = await this.call('POST', 'save', options);
    return response.blob();
  }

  async cancel(): Promise<void> {
    await this.call('POST', 'cancel');
  }

  private async call(
    method: 'GET' | 'POST',
    route: string,
    options: Options = {},
    body?: BodyInit,
  ): Promise<Response> {
    const given = Object.entries<Options[string]>({ ...options, document: this.document })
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
