import { groupBy } from '../lists';
import { type Child, box, element } from './dom';
import { formatCount } from './format';
import { type IconName, icon } from './icons';

const ROW_HEIGHT = 26;
const INDENT = 10;
/** Deeper rows are indented no further, so that their names stay in sight. */
const MAX_INDENTS = 8;
/** A tree of up to this many items starts open. */
const SMALL_TREE = 300;

export interface TreeItem {
  id: number;
  parent: number | null;
  name: string;
  symbol: IconName;
}

export interface TreeSource {
  title: string;
  /** What to say when there are no items. */
  emptyText: string;
  items: TreeItem[];
  selected(): number | null;
  select(id: number | null): void;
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

  constructor() {
    this.scroller.append(this.rowBox);
    this.element = element('aside', { class: 'outline' });
    this.element.append(this.heading, this.filter, this.emptyNote, this.scroller);
    this.filter.addEventListener('input', () => { this.listRows(); });
    this.scroller.addEventListener('scroll', () => { this.drawRows(); });
    this.scroller.addEventListener('keydown', (event) => { this.onKey(event); });
    new ResizeObserver(() => { this.drawRows(); }).observe(this.scroller);
  }

  /** Null hides the tree. The same source again keeps what is open, and shows its selection. */
  show(source: TreeSource | null): void {
    this.element.hidden = source === null;
    if (source && source !== this.source) {
      this.adopt(source);
    }
    this.source = source;
    const selected = source?.selected() ?? null;
    for (let id = this.parentOf(selected); id !== null; id = this.parentOf(id)) {
      this.open.add(id);
    }
    this.listRows();
    this.scrollTo(this.rows.findIndex(({ item }) => item.id === selected));
  }

  private adopt({ title, items }: TreeSource): void {
    this.items = new Map(items.map((item) => [item.id, item]));
    this.children = groupBy(items, (item) => item.parent);
    const roots = this.children.get(null) ?? [];
    const opened = items.length <= SMALL_TREE ? items : roots.slice(0, roots.length > 1 ? 0 : 1);
    this.open = new Set(opened.map(({ id }) => id));
    this.filter.value = '';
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

  private drawRows(): void {
    const count = Math.ceil(this.scroller.clientHeight / ROW_HEIGHT) + 1;
    // The list may just have become shorter than where it is scrolled to.
    const lastFirst = Math.max(this.rows.length - count, 0);
    const first = Math.min(Math.floor(this.scroller.scrollTop / ROW_HEIGHT), lastFirst);
    const inSight = this.rows.slice(first, first + count);
    this.scroller.removeAttribute('aria-activedescendant');
    this.rowBox.style.paddingTop = `${String(first * ROW_HEIGHT)}px`;
    this.rowBox.replaceChildren(...inSight.map((row) => this.drawRow(row)));
  }

  private drawRow({ item, depth }: Row): HTMLElement {
    const isSelected = item.id === this.source?.selected();
    const twisty = box('twisty');
    const name = element('span', { class: 'name', title: item.name }, item.name);
    const row = element('div', {
      id: `tree-item-${String(item.id)}`,
      role: 'treeitem',
      'aria-label': item.name,
      'aria-level': depth + 1,
      'aria-selected': String(isSelected),
    }, twisty, icon(item.symbol), name, this.source?.badge?.(item.id) ?? '');
    row.style.paddingLeft = `${String(Math.min(depth, MAX_INDENTS) * INDENT)}px`;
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
    if (wanted !== undefined) {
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

  private closeOrClimb(id: number): void {
    if (this.children.has(id) && this.open.has(id)) {
      this.setOpen(id, false);
    } else {
      this.source?.select(this.parentOf(id) ?? id);
    }
  }
}
