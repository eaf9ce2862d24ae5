// The videos among what was dropped or chosen. A file that was named by itself is always taken.

export const SUFFIXES = document.querySelector("meta[name=video-suffixes]").content;

export function fromInput(input) {
  return sift([...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
}

export async function fromDrop(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry?.isDirectory ? walk(entry) : [{ file, path: file.name }];
  });
  return sift((await Promise.all(found)).flat());
}

async function walk(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [{ file: await new Promise(entry.file.bind(entry)), path }];
    const [reader, found] = [entry.createReader(), []];
    // Each read gives at most a hundred entries.
    for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length;) {
      found.push(...(await Promise.all(some.map(walk))).flat());
    }
    return found;
  } catch {
    return [{ path, failure: "it cannot be read" }];
  }
}

function sift(all) {
  const isVideo = (path) => SUFFIXES.split(",").some((end) => path.toLowerCase().endsWith(end));
  // macOS leaves a `._name` file of metadata beside each file that it copies to a card.
  const videos = all.filter(
    ({ path, failure }) => failure || !path.includes("/") || (isVideo(path) && !path.includes("/._")),
  );
  return { videos: videos.sort((a, b) => a.path.localeCompare(b.path)), others: all.length - videos.length };
}
