import { section } from './controls';
import { openDialog } from './dialog';
import { box, element } from './dom';

export type HelpGroup = [title: string, rows: { keys: string; label: string }[]];

const POINTER: HelpGroup = ['Pointer', [
  { keys: 'Drag', label: 'Orbit' },
  { keys: 'Alt+Drag', label: 'Orbit over any tool' },
  { keys: 'Right drag', label: 'Pan' },
  { keys: 'Wheel', label: 'Zoom' },
]];

export function showHelp(groups: HelpGroup[]): void {
  const sections = [POINTER, ...groups]
    .filter(([, rows]) => rows.length > 0)
    .map(([title, rows]) => section(title, ...rows.map(({ keys, label }) => {
      const caps = keys.split('+').map((key) => element('kbd', {}, key));
      return box('shortcut', element('span', {}, label), ...caps);
    })));
  openDialog('Keyboard shortcuts', box('help', ...sections)).classList.add('wide');
}
