import type { Session } from '../session';
import { dropdown, fillTrack, iconButton } from './controls';
import { element } from './dom';
import { icon } from './icons';

const STEP_SECONDS = 1 / 30;

/** Chooses, plays and scrubs a clip. */
export class Timeline {
  readonly element = element('div', { class: 'timeline', role: 'group', 'aria-label': 'Timeline' });
  private readonly playButton = iconButton('play', 'Play', () => { this.togglePlay(); });
  private readonly clips = dropdown('Clip', {});
  private readonly scrubber = element('input', {
    type: 'range', min: 0, step: 'any', 'aria-label': 'Time',
  });

  private readonly readout = element('span', { class: 'readout' });
  /** The animation frame that is awaited, while a clip plays. */
  private request: number | null = null;

  constructor(private readonly session: Session) {
    this.element.append(this.playButton, this.clips, this.scrubber, this.readout);
    this.clips.addEventListener('change', () => {
      const clip = this.clips.selectedIndex - 1;
      session.setPose({ clip: clip < 0 ? null : clip, time: 0 });
    });
    this.scrubber.addEventListener('input', () => {
      const time = this.scrubber.valueAsNumber;
      this.pause();
      session.setPose({ time });
    });
    session.modelChanged.on(() => { this.listClips(); });
    session.poseChanged.on(() => { this.refresh(); });
    session.jobChanged.on(() => {
      if (session.job !== null) {
        this.pause();
      }
    });
    session.queue.failed.on(() => { this.pause(); });
  }

  togglePlay(): void {
    if (this.request === null) {
      this.play();
    } else {
      this.pause();
    }
  }

  play(): void {
    const { session } = this;
    this.pause();
    if (session.model.scene.clips.length === 0) {
      return;
    }
    session.setPose({ clip: session.pose.clip ?? 0 });
    let before = performance.now();
    const advance = (): void => {
      const now = performance.now();
      const time = session.pose.time + (now - before) / 1000;
      before = now;
      this.request = requestAnimationFrame(advance);
      if (this.duration() > 0) {
        session.setPose({ time: time % this.duration() });
      } else {
        this.pause();
      }
    };
    this.request = requestAnimationFrame(advance);
    this.refreshButton();
  }

  pause(): void {
    if (this.request !== null) {
      cancelAnimationFrame(this.request);
      this.request = null;
      this.refreshButton();
    }
  }

  showStoredPose(): void {
    this.pause();
    if (this.session.pose.clip !== null) {
      this.session.setPose({ clip: null, time: 0 });
    }
  }

  step(frames: number): void {
    const time = this.session.pose.time + frames * STEP_SECONDS;
    this.pause();
    this.session.setPose({ time: Math.min(Math.max(time, 0), this.duration()) });
  }

  private duration(): number {
    const { pose, model } = this.session;
    return model.scene.clips[pose.clip ?? -1]?.duration ?? 0;
  }

  private listClips(): void {
    const { clips } = this.session.model.scene;
    const names = clips.map(({ name }, index) => name || `Clip ${String(index)}`);
    this.pause();
    this.element.hidden = clips.length === 0;
    this.clips.replaceChildren(...['Stored pose', ...names].map((name) => new Option(name)));
  }

  private refreshButton(): void {
    const label = this.request === null ? 'Play' : 'Pause';
    this.playButton.replaceChildren(icon(this.request === null ? 'play' : 'pause'));
    this.playButton.setAttribute('aria-label', label);
    this.playButton.title = `${label} (Space)`;
  }

  private refresh(): void {
    const { clip, time } = this.session.pose;
    const place = (clip ?? -1) + 1;
    // Setting it anew would disturb an open list while a clip plays.
    if (this.clips.selectedIndex !== place) {
      this.clips.selectedIndex = place;
    }
    this.scrubber.disabled = clip === null;
    this.scrubber.max = String(this.duration());
    this.scrubber.valueAsNumber = time;
    fillTrack(this.scrubber);
    this.readout.textContent = `${time.toFixed(2)} / ${this.duration().toFixed(2)} s`;
  }
}
