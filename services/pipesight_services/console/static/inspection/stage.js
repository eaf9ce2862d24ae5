// The picture: the chosen step's key frame at once, and the video when it is asked for.

import { button, choice, fill, h, icon, keyed } from "../dom.js";
import { clock, duration, gapReason, place } from "../wording.js";
import { boxElement, drawBox, keyFrameBoxes, videoBoxes } from "./boxes.js";
import { keyFrames } from "./key-frames.js";
import { Player } from "./player.js";

const LEAST_PLAYED_SECONDS = 2;
const SPEEDS = { 1: "1×", 2: "2×", 4: "4×", 0.5: "½×" };

export function stage(survey, actions, signal) {
  const player = new Player(survey, signal, () => survey.select(survey.step));
  const [still, boxes, caption] = [h(".still"), h(".boxes"), h("p.caption")];
  const { width, height } = survey.inspection.video;
  const picture = h(
    ".picture",
    { style: { "--shape": width / height } },
    player.element,
    still,
    boxes,
    caption,
  );
  const [drawBoxes, keyFrame] = [keyed(boxes, JSON.stringify, boxElement), keyFrames(survey)];
  const [clockText, status] = [h("span.time"), h("span.quiet.clip.spacer", { role: "status" })];
  const toggle = button("", "", () => playOn(), ".toggle");
  let [onVideo, image, stopDrawing] = [false, null, () => {}];

  function draw() {
    const { step, playhead } = survey;
    const gap = onVideo
      ? survey.steps.find((one) => one.gap && one.start <= playhead && playhead < one.end)?.gap
      : step?.gap;
    const showsVideo = (onVideo || !image) && player.ready;
    still.hidden = showsVideo;
    const found = showsVideo ? videoBoxes(survey) : image && !onVideo ? keyFrameBoxes(survey, step) : [];
    drawBoxes(found);
    picture.classList.toggle("waiting", onVideo && !player.ready);
    caption.classList.toggle("unseen", Boolean(gap));
    caption.textContent = gap
      ? `Not seen: ${gapReason(gap)}`
      : showsVideo
        ? ""
        : onVideo || !image
          ? player.status
          : "Key frame";
    clockText.textContent = `${clock(playhead)} / ${clock(survey.duration)}  ${place(survey.reading)}`;
  }

  function showKeyFrame() {
    stopDrawing();
    onVideo = false;
    fill(still, (image = keyFrame()));
    if (image) player.stop();
    else player.go({ time: survey.step?.time ?? 0 });
  }

  function go(wish) {
    stopDrawing();
    onVideo = true;
    player.go(wish);
    survey.movePlayhead(wish.time);
  }

  const hold = () => player.playing && go({ time: survey.playhead });
  const playOn = () => go({ time: survey.playhead, play: !player.playing });

  function playStep() {
    const { step } = survey;
    if (player.playing) return hold();
    const within = onVideo && step && step.start <= survey.playhead && survey.playhead < step.end;
    if (!step || (onVideo && !within)) return playOn();
    const short = Math.max(LEAST_PLAYED_SECONDS - (step.end - step.start), 0) / 2;
    go({
      time: within ? survey.playhead : Math.max(step.start - short, 0),
      until: step.end + short,
      play: true,
    });
  }

  /** On the video, within the finding, the picture that is shown becomes its key frame. */
  function redraw() {
    const { step, playhead } = survey;
    if (!step?.observation) return;
    const moves = onVideo && player.ready && step.start <= playhead && playhead < step.end;
    if (moves) go({ time: playhead });
    else survey.select(step);
    stopDrawing = drawBox(picture, step.observation.box, (box) => {
      if (box !== undefined)
        actions.change(moves && box ? { box, key_time: duration(playhead) } : { box }, step);
    });
  }

  survey.on("select", showKeyFrame);
  survey.on("change", () => image && fill(still, (image = keyFrame())));
  survey.on("seek", () => go({ time: survey.playhead, play: player.playing }));
  survey.on("hold", hold);
  survey.on("change playhead player", draw);
  survey.on("player", () => {
    toggle.ariaLabel = player.playing ? "Pause" : "Play";
    fill(toggle, icon(player.playing ? "pause" : "play"), h("kbd", "P"));
    fill(status, player.status, player.failed && button("Try again", "", () => player.prepare(), ".plain"));
  });
  signal.addEventListener("abort", () => stopDrawing());

  const add = button("Add defect", "N", () => actions.add());
  const transport = h(".transport", toggle, button("Play step", "Space", playStep), clockText, status);
  const speed = choice("Speed", SPEEDS, "1", (rate) => (player.element.playbackRate = Number(rate)));
  survey.on("change", () => (survey.editable ? add.isConnected || transport.append(add) : add.remove()));
  transport.append(speed);
  return { element: h("section.stage", h(".screen", picture), transport), playStep, playOn, drawBox: redraw };
}
