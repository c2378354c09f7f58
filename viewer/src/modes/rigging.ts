// What binding a skeleton and computing weights have in common.
import type { RigResult } from '../server/types';
import type { Session } from '../session';
import { dropdown } from '../ui/controls';
import { counted } from '../ui/format';

const NAMES_SHOWN = 4;

export function methodDropdown(): HTMLSelectElement {
  return dropdown('Method', { 'sharp-heat': 'Sharp heat', heat: 'Heat', envelope: 'Envelope' });
}

/** For a job: rigs with a skeleton file, or else the model's own bones, and says how it went. */
export async function rig(session: Session, method: string, skeleton?: string): Promise<string> {
  const result = await session.edit('rig', { method }, skeleton) as RigResult;
  const vertices = counted(result.vertices, 'vertex', 'vertices');
  const summary = `Weighted ${vertices} to ${counted(result.bones, 'bone')}.`;
  const idle = result.unweighted_bones;
  if (idle.length === 0) {
    return summary;
  }
  const rest = idle.length > NAMES_SHOWN ? ` and ${String(idle.length - NAMES_SHOWN)} more` : '';
  return `${summary} Nothing follows ${idle.slice(0, NAMES_SHOWN).join(', ')}${rest}.`;
}
