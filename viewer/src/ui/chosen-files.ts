// The files that a user has picked or dropped, and which of them are models.
import type { NamedFile } from '../server/packet';

const MODEL = /\.(glb|gltf|vrm|fbx|usd[acz]?|dae|abc|3mf|obj|ply|stl|gbo|bvh)$/i;
const ZIP = /\.zip$/i;
/** These may be a layer of another model. */
const LAYER = /\.usd[acz]?$/i;
/** Such as `.git`, and what macOS leaves in archives. */
const HIDDEN = /^(\.|__MACOSX$)/;

export function pickedFiles(files: FileList | null): NamedFile[] {
  return [...files ?? []]
    .filter(({ webkitRelativePath: path }) => !path.split('/').slice(1).some((n) => HIDDEN.test(n)))
    .map((file) => ({ name: file.webkitRelativePath || file.name, contents: file }));
}

async function entriesIn(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const entries: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>(reader.readEntries.bind(reader));
    if (batch.length === 0) {
      return entries;
    }
    entries.push(...batch.filter(({ name }) => !HIDDEN.test(name)));
  }
}

async function filesBelow(entry: FileSystemEntry): Promise<NamedFile[]> {
  if (entry.isDirectory) {
    const entries = await entriesIn(entry as FileSystemDirectoryEntry);
    return (await Promise.all(entries.map(filesBelow))).flat();
  }
  const contents = await new Promise<File>((resolve, reject) => {
    (entry as FileSystemFileEntry).file(resolve, reject);
  });
  return [{ name: entry.fullPath.slice(1), contents }];
}

/** With all that is in any folders. It must be called during the drop's event. */
export async function droppedFiles({ items, files }: DataTransfer): Promise<NamedFile[]> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.some(({ isDirectory }) => isDirectory)
    ? (await Promise.all(entries.map(filesBelow))).flat()
    : pickedFiles(files);
}

/** Those that can be opened. A file that comes alone is tried whatever it is called. */
export function modelsAmong(files: NamedFile[]): NamedFile[] {
  const ending = (pattern: RegExp): NamedFile[] => files.filter(({ name }) => pattern.test(name));
  const models = ending(MODEL).length > 0 ? ending(MODEL) : ending(ZIP);
  return files.length === 1 ? files : models.sort((a, b) => a.name.localeCompare(b.name));
}

/** The model, and all that it may refer to. */
export function filesFor(model: NamedFile, files: NamedFile[]): NamedFile[] {
  const isSideFile = ({ name }: NamedFile): boolean => (
    LAYER.test(name) ? LAYER.test(model.name) : !MODEL.test(name) && !ZIP.test(name)
  );
  return files.filter((file) => file === model || (!ZIP.test(model.name) && isSideFile(file)));
}
