// Sends one video. Each chunk carries its own checksum, since a browser cannot hash a file without holding it.

import { ApiError, call, pause, sendForJson } from "../api.js";
import { stateOf } from "../wording.js";

const MEBIBYTE = 1 << 20;
const [LEAST_CHUNK, LARGEST_CHUNK] = [MEBIBYTE / 8, 4 * MEBIBYTE];

/** Resumes from what the server has, also after the tab was closed. Gives whether anything was left to send. */
export async function upload({ file, path, unit }, report) {
  if (!file.size) throw new ApiError("the file is empty");
  if (!crypto.subtle) throw new ApiError("a browser uploads only over HTTPS, or to localhost");
  const ends = [file.slice(0, MEBIBYTE), file.slice(-MEBIBYTE)];
  const identity = await sha256(
    await read(new Blob([`${path} ${file.size} ${file.lastModified} ${unit}`, ...ends])),
  );
  const stated = { source: path, distance_unit: unit || null, upload: { size_bytes: file.size } };
  let [chunk, wait, turn, began] = [MEBIBYTE, 0.5, 0, false];
  for (;;) {
    try {
      let inspection = await call("CreateInspection", {
        inspection: stated,
        request_id: `${identity}-${turn}`,
      });
      while (stateOf(inspection) === "uploading") {
        const offset = Number(inspection.upload.received_bytes);
        report({ sent: offset, trouble: "" });
        began = true;
        const body = await read(file.slice(offset, offset + chunk));
        const address = `/v1/${inspection.name}/video?offset=${offset}&sha256=${await sha256(body)}`;
        inspection = await sendForJson(address, {
          method: "PUT",
          body,
          signal: AbortSignal.timeout(300_000),
        });
        [chunk, wait] = [Math.min(2 * chunk, LARGEST_CHUNK), 0.5];
      }
      if (Number(inspection.upload.received_bytes) === file.size) return began;
      if (began) throw new ApiError(inspection.error);
      turn += 1; // An earlier upload of it was cancelled, or expired.
    } catch (error) {
      if (!error.mayPass && !["OFFSET_MISMATCH", "HASH_MISMATCH", "WRONG_STATE"].includes(error.reason))
        throw error;
      report({ trouble: error.message });
      await pause(wait);
      [chunk, wait] = [Math.max(chunk / 4, LEAST_CHUNK), Math.min(2 * wait, 10)];
    }
  }
}

const read = (blob) =>
  blob.arrayBuffer().catch(() => Promise.reject(new ApiError("the file has changed, or cannot be read")));

async function sha256(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
