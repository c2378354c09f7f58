import { groupBy } from '../lists';
import { type Child, box, element } from './dom';
import { formatCount } from './format';
import { type IconName, icon } from './icons';
import { TypeAhead } from './type-ahead';

const ROW_HEIGHT = 26;
const MIN_INDENT = 4;
const MAX_INDENT = 10;
/** How much of the list's width an indent may take. */
const MAX_INDENT_SHARE = 0.25;
/** A tree of up to this many items starts open. */
const SMALL_TREE = 300;

export interface TreeItem {
  id: number;
  parent: number | null;
  name: string;
  symbol: IconName;
  /** What the item is still known by once its `id` has been renumbered. */
  key?: number | string;
}

export interface TreeSource {
  title: string;
  /** What to say when there are no items. */
  emptyText: string;
  items: TreeItem[];
  selected(): number | null;
  select(id: number | null): void;
  isHidden?(id: number): boolean;
  /** What stands at the end of an item's row. */
  badge?(id: number): Child | null;
}

interface Row {
  item: TreeItem;
  depth: number;
}

/** A tree with a filter. It is virtualised: only the visible rows are DOM elements. */
export class Tree {
  readonly element: HTMLElement;
  private readonly heading = element('h2');
  private readonly filter = element('input', {
    type: 'search', placeholder: 'Filter by name', 'aria-label': 'Filter by name',
  });

  private readonly rowBox = box('tree-rows');
  private readonly scroller = element('div', { class: 'tree', role: 'tree', tabindex: 0 });
  private readonly emptyNote = element('p', { class: 'note' });
  private source: TreeSource | null = null;
  private items = new Map<number, TreeItem>();
  private children = new Map<number | null, TreeItem[]>();
  private open = new Set<number>();
  private rows: Row[] = [];
  private deepest = 1;
  private readonly typing = new TypeAhead();
  private isPressed = false;
  /** What `show` was given during a press. */
  private waiting: TreeSource | null = null;
  private shownSelection: number | null = null;

  constructor() {
    this.scroller.append(this.rowBox);
    this.element = element('aside', { class: 'outline' });
    this.element.append(this.heading, this.filter, this.emptyNote, this.scroller);
    this.filter.addEventListener('input', () => { this.listRows(); });
    this.scroller.addEventListener('scroll', () => { this.drawRows(); });
    this.scroller.addEventListener('keydown', (event) => { this.onKey(event); });
    this.scroller.addEventListener('pointerdown', () => { this.isPressed = true; });
    for (const ending of ['pointerup', 'pointercancel']) {
      addEventListener(ending, () => { this.release(); });
    }
    new ResizeObserver(() => { this.drawRows(); }).observe(this.scroller);
  }

  /** Null hides the tree. A source with the same title keeps the filter and what is open. */
  show(source: TreeSource | null): void {
    // A press may end an edit elsewhere. Were its row replaced then, it would get no click.
    this.waiting = this.isPressed ? source : null;
    if (this.waiting) {
      return;
    }
    this.element.hidden = source === null;
    const isAnother = source?.title !== this.source?.title;
    if (source && source !== this.source) {
      this.adopt(source, isAnother);
    }
    this.source = source;
    const selected = source?.selected() ?? null;
    if (isAnother || selected !== this.shownSelection) {
      this.reveal(selected);
    } else {
      this.listRows();
    }
    this.shownSelection = selected;
  }

  /** Makes the next source start afresh, as for another file. */
  reset(): void {
    this.source = null;
  }

  /** Marks the rows in sight in place, since a row that is replaced loses a click. */
  markHidden(): void {
    for (const row of this.rowBox.querySelectorAll<HTMLElement>('[role=treeitem]')) {
      const isHidden = this.source?.isHidden?.(Number(row.dataset.id)) ?? false;
      row.classList.toggle('concealed', isHidden);
      row.ariaDescription = isHidden ? 'Hidden' : null;
    }
  }

  private drawRows(): void {
    const count = Math.ceil(this.scroller.clientHeight / ROW_HEIGHT) + 1;
    // The list may just have become shorter than where it is scrolled to.
    const lastFirst = Math.max(this.rows.length - count, 0);
    const first = Math.min(Math.floor(this.scroller.scrollTop / ROW_HEIGHT), lastFirst);
    const inSight = this.rows.slice(first, first + count);
    this.scroller.removeAttribute('aria-activedescendant');
    this.rowBox.style.paddingTop = `${String(first * ROW_HEIGHT)}px`;
    this.rowBox.replaceChildren(...inSight.map((row) => this.drawRow(row)));
    this.markHidden();
  }

  private release(): void {
    this.isPressed = false;
    // The click comes after the pointer's release.
    setTimeout(() => {
      if (this.waiting) {
        this.show(this.waiting);
      }
    });
  }

  private reveal(selected: number | null): void {
    for (let id = this.parentOf(selected); id !== null; id = this.parentOf(id)) {
      this.open.add(id);
    }
    this.listRows();
    this.scrollTo(this.rows.findIndex(({ item }) => item.id === selected));
  }

  private adopt({ title, items }: TreeSource, isAnother: boolean): void {
    const keyOf = ({ key, id }: TreeItem): unknown => key ?? id;
    const known = isAnother ? [] : [...this.items.values()];
    const wasOpen = new Map(known.map((item) => [keyOf(item), this.open.has(item.id)]));
    this.items = new Map(items.map((item) => [item.id, item]));
    this.children = groupBy(items, (item) => item.parent);
    const roots = this.children.get(null) ?? [];
    const startsOpen = (item: TreeItem): boolean => (
      items.length <= SMALL_TREE || (roots.length === 1 && item === roots[0])
    );
    const opened = items.filter((item) => wasOpen.get(keyOf(item)) ?? startsOpen(item));
    this.open = new Set(opened.map(({ id }) => id));
    if (isAnother || items.length === 0) {
      this.filter.value = '';
    }
    this.filter.hidden = items.length === 0;
    this.heading.replaceChildren(title, element('span', {}, formatCount(items.length)));
    this.scroller.setAttribute('aria-label', title);
  }

  private parentOf(id: number | null): number | null {
    return id === null ? null : this.items.get(id)?.parent ?? null;
  }

  private listRows(): void {
    const wanted = this.filter.value.trim().toLowerCase();
    const matches = (item: TreeItem): boolean => item.name.toLowerCase().includes(wanted);
    this.rows = wanted
      ? [...this.items.values()].filter(matches).map((item) => ({ item, depth: 0 }))
      : this.openRows();
    this.deepest = this.rows.reduce((most, { depth }) => Math.max(most, depth), 1);
    this.emptyNote.hidden = this.rows.length > 0;
    this.emptyNote.textContent = wanted ? 'No name has that in it.' : this.source?.emptyText ?? '';
    this.rowBox.style.height = `${String(this.rows.length * ROW_HEIGHT)}px`;
    this.drawRows();
  }

  private openRows(): Row[] {
    const rows: Row[] = [];
    const stack: Row[] = [];
    const pushChildren = (parent: number | null, depth: number): void => {
      for (const item of [...this.children.get(parent) ?? []].reverse()) {
        stack.push({ item, depth });
      }
    };
    pushChildren(null, 0);
    for (let row = stack.pop(); row; row = stack.pop()) {
      rows.push(row);
      if (this.open.has(row.item.id)) {
        pushChildren(row.item.id, row.depth + 1);
      }
    }
    return rows;
  }

  private scrollTo(place: number): void {
    const { scroller } = this;
    if (place >= 0) {
      const lowest = (place + 1) * ROW_HEIGHT - scroller.clientHeight;
      scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), place * ROW_HEIGHT);
    }
  }

  /** A deep tree has narrower steps, so that its deepest rows leave room for their names. */
  private indentAt(depth: number): number {
    const room = MAX_INDENT_SHARE * this.scroller.clientWidth;
    const step = Math.min(Math.max(room / this.deepest, MIN_INDENT), MAX_INDENT);
    return Math.min(depth * step, room);
  }

  private drawRow({ item, depth }: Row): HTMLElement {
    const isSelected = item.id === this.source?.selected();
    const twisty = box('twisty');
    const name = element('span', { class: 'name', title: item.name }, item.name);
    const mark = element('span', { class: 'mark', title: 'Hidden' }, icon('hidden'));
    const row = element('div', {
      id: `tree-item-${String(item.id)}`,
      'data-id': item.id,
      role: 'treeitem',
      'aria-label': item.name,
      'aria-level': depth + 1,
      'aria-selected': String(isSelected),
    }, twisty, icon(item.symbol), name, mark, this.source?.badge?.(item.id) ?? '');
    row.style.paddingLeft = `${String(this.indentAt(depth))}px`;
    row.addEventListener('click', () => this.source?.select(item.id));
    if (isSelected) {
      this.scroller.setAttribute('aria-activedescendant', row.id);
    }
    if (this.children.has(item.id) && !this.filter.value) {
      row.setAttribute('aria-expanded', String(this.open.has(item.id)));
      twisty.append(icon('chevron'));
      twisty.addEventListener('click', (event) => {
        event.stopPropagation();
        this.setOpen(item.id, !this.open.has(item.id));
      });
    }
    return row;
  }

  private setOpen(id: number, isOpen: boolean): void {
    if (isOpen) {
      this.open.add(id);
    } else {
      this.open.delete(id);
    }
    this.listRows();
  }

  private onKey(event: KeyboardEvent): void {
    const selected = this.source?.selected() ?? null;
    const place = this.rows.findIndex(({ item }) => item.id === selected);
    const places: Record<string, number | undefined> = {
      ArrowUp: place - 1, ArrowDown: place + 1, Home: 0, End: this.rows.length - 1,
    };
    const wanted = places[event.key];
    const typed = this.typing.take(event);
    if (typed !== null) {
      this.selectTyped(typed, place);
    } else if (wanted !== undefined) {
      this.source?.select(this.rows[wanted]?.item.id ?? selected);
    } else if (event.key === 'ArrowRight' && selected !== null) {
      this.setOpen(selected, true);
    } else if (event.key === 'ArrowLeft' && selected !== null) {
      this.closeOrClimb(selected);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** As in a file manager: one letter, or the same again, goes on to the next name with it. */
  private selectTyped(typed: string, place: number): void {
    const firstFrom = (start: number, text: string): Row | undefined => (
      [...this.rows.slice(start), ...this.rows.slice(0, start)]
        .find(({ item }) => item.name.toLowerCase().startsWith(text))
    );
    const repeated = /^(.)\1*$/u.exec(typed)?.[1];
    const row = repeated ? firstFrom(place + 1, repeated) : firstFrom(Math.max(place, 0), typed);
    if (row) {
      this.source?.select(row.item.id);
    }
  }

  private closeOrClimb(id: number): void {
    if (this.children.has(id) && this.open.has(id)) {
      this.setOpen(id, false);
    } else {
      this.source?.select(this.parentOf(id) ?? id);
    }
  }
}
