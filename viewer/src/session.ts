import { Model } from './draw/model';
import type { Client, EditRoute, Options, PoseRoute } from './server/client';
import { Queue, type Task } from './server/queue';
import type { Skinning, State } from './server/types';
import { Signal } from './signal';

export interface Pose {
  clip: number | null;
  time: number;
  skinning: Skinning;
}

function poseOf({ clip, time, skinning }: State): Pose {
  return { clip, time, skinning };
}

/** The open file as the page knows it, kept in step with the server. */
export class Session {
  readonly queue = new Queue();
  readonly modelChanged = new Signal();
  /** Fires when another file has been opened. */
  readonly opened = new Signal();
  /** The server's model has changed, though `model` may be the same object. */
  readonly edited = new Signal();
  readonly stateChanged = new Signal();
  readonly poseChanged = new Signal();
  readonly frameChanged = new Signal();
  readonly selectionChanged = new Signal();
  readonly jobChanged = new Signal();

  /** As last asked for, which may be ahead of the frame that is shown. */
  pose: Pose;
  selected: number | null = null;
  /** What long work is running, such as "Simulating". */
  job: string | null = null;

  private constructor(readonly client: Client, public state: State, public model: Model) {
    this.pose = poseOf(state);
  }

  static async start(client: Client): Promise<Session> {
    const state = await client.json('state');
    client.document = state.document;
    return new Session(client, state, await Model.load(client));
  }

  /** Announces the first file to all listeners. */
  announce(): void {
    this.modelChanged.emit();
    this.opened.emit();
    this.announceState();
  }

  select(node: number | null): void {
    this.selected = node;
    this.selectionChanged.emit();
  }

  setPose(change: Partial<Pose>): void {
    this.pose = { ...this.pose, ...change };
    // The pose is read when its turn comes: by then an undo may have taken its clip away.
    this.queue.addNewest('pose', () => (
      this.showFrame('pose', { ...this.pose, clip: this.pose.clip ?? 'none' })
    ));
    this.poseChanged.emit();
  }

  /** Of the calls of one kind that have to wait, only the newest is made. */
  changeFrame(route: PoseRoute, options: Options, kind: string = route): void {
    this.queue.addNewest(kind, () => this.showFrame(route, options));
  }

  refreshState(): void {
    this.queue.add(async () => {
      this.state = await this.client.json('state');
      this.stateChanged.emit();
    });
  }

  step(route: 'commit' | 'undo' | 'redo'): void {
    this.queue.add(async () => {
      await this.edit(route);
    });
  }

  resetBones(bone?: number): void {
    this.changeFrame('reset', { bone }, `reset ${String(bone)}`);
    this.step('commit');
  }

  /** Runs long work behind a progress card. Does nothing while another job runs. */
  runJob(label: string, task: Task, onFailure: (error: unknown) => void): void {
    if (this.job !== null) {
      return;
    }
    this.setJob(label);
    this.queue.add(async () => {
      try {
        await task();
      } catch (error) {
        onFailure(error);
      } finally {
        this.setJob(null);
      }
    });
  }

  /** For a task of the queue: edits, reads what that changed, and gives the route's result. */
  async edit(route: EditRoute, options: Options = {}, body?: BodyInit): Promise<unknown> {
    const state = await this.client.edit(route, options, body);
    this.client.document = state.document;
    if (route === 'open' || state.scene_revision !== this.state.scene_revision) {
      this.replaceModel(await Model.load(this.client), state, route === 'open');
    } else {
      this.model.setFrame(await this.client.packet('frame'));
      this.state = state;
    }
    this.edited.emit();
    this.announceState();
    return state.result;
  }

  private async showFrame(route: PoseRoute, options: Options): Promise<void> {
    this.model.setFrame(await this.client.pose(route, options));
    this.frameChanged.emit();
  }

  private replaceModel(model: Model, state: State, isNewFile: boolean): void {
    const nameIn = ({ scene }: Model): unknown => scene.nodes[this.selected ?? -1]?.name;
    if (isNewFile || nameIn(model) !== nameIn(this.model)) {
      this.selected = null;
    }
    this.model.dispose();
    this.model = model;
    this.state = state;
    this.pose = poseOf(state);
    this.modelChanged.emit();
    if (isNewFile) {
      this.opened.emit();
    }
  }

  private announceState(): void {
    this.stateChanged.emit();
    this.poseChanged.emit();
    this.frameChanged.emit();
    this.selectionChanged.emit();
  }

  private setJob(label: string | null): void {
    this.job = label;
    this.jobChanged.emit();
  }
}
