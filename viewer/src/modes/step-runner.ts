import type { NamedFile } from '../server/packet';
import type { RecipeStep } from '../server/types';
import type { Session } from '../session';
import { box } from '../ui/dom';
import { Message } from '../ui/message';
import { WarningList } from '../ui/warnings';

/** How a step names an object by its number, whatever it is called. */
export function numbered(index: number): string {
  return `#${String(index)}`;
}

/** Runs the steps of one section, and shows their failures and warnings beside its controls. */
export class StepRunner {
  readonly element: HTMLElement;
  private readonly message = new Message();
  private readonly warnings = new WarningList();

  constructor(private readonly session: Session) {
    this.element = box('outcome', this.message.element, this.warnings.element);
    session.modelChanged.on(() => {
      this.message.clear();
      this.warnings.show([]);
    });
  }

  /**
   * For what is quick, or ends when a field is left: a job would disable what has been clicked.
   * The step is made when its turn comes.
   */
  edit(label: string, stepNow: () => RecipeStep): void {
    this.session.queue.add(() => this.run(label, stepNow(), []).catch((error: unknown) => {
      this.fail(error);
    }));
  }

  editAsJob(label: string, stepNow: () => RecipeStep, files: NamedFile[] = []): void {
    this.session.runJob('Editing', () => this.run(label, stepNow(), files), (error) => {
      this.fail(error);
    });
  }

  private async run(label: string, step: RecipeStep, files: NamedFile[]): Promise<void> {
    await this.session.runSteps(label, [step], files);
    this.warnings.show(this.session.warningsOf('step'));
  }

  private fail(error: unknown): void {
    this.message.fail(error);
    // The controls go back to what the document holds.
    this.session.stateChanged.emit();
  }
}
