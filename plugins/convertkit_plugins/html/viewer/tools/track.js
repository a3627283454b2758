// A camera path as a track of SuperSplat's viewer: its keys, its curve, and its settings file.

/** The time of each shot in frames, and the frames in all. @typedef {{ shots: Shot[], times: number[], frames: number, loops: boolean }} Track */

export const FRAME_RATE = 30;

/** @param {Shot[]} shots at least two @param {number} seconds between them @param {boolean} loops @returns {Track} */
export function trackThrough(shots, seconds, loops) {
  const step = Math.max(1, Math.round(seconds * FRAME_RATE));
  const times = shots.map((_, i) => i * step);
  if (loops) return { shots, times, frames: shots.length * step, loops };
  // SuperSplat closes every curve, so an open path would set off as if it came from its own end.
  // Holding the first and the last shot for one frame takes that swerve out.
  const frames = (shots.length - 1) * step + 2;
  return {
    shots: [shots[0], ...shots, shots[shots.length - 1]],
    times: [0, ...times.map((time) => time + 1), frames],
    frames,
    loops,
  };
}

/**
 * Each number follows a cubic Hermite curve, whose slope at a key joins that key's neighbours.
 * @param {Track} track
 * @param {number} frame from 0 to `track.frames`
 * @returns {Shot}
 */
export function shotAt({ shots, times, frames, loops }, frame) {
  const period = loops ? frames : frames + FRAME_RATE;
  const current = times.filter((time) => time <= frame).length - 1;
  const [before, from, to, after] = [-1, 0, 1, 2].map((step) => {
    const laps = Math.floor((current + step) / times.length);
    const index = current + step - laps * times.length;
    const { position, target, fov } = shots[index];
    return { time: times[index] + laps * period, values: [...position, ...target, fov] };
  });
  const span = to.time - from.time;
  const t = (frame - from.time) / span;
  const values = from.values.map((start, i) => {
    const end = to.values[i];
    const leaving = ((end - before.values[i]) * span) / (to.time - before.time);
    const arriving = ((after.values[i] - start) * span) / (after.time - from.time);
    const bend = t * (1 - t) * (leaving * (1 - t) - arriving * t);
    return start + (end - start) * t * t * (3 - 2 * t) + bend;
  });
  return { position: values.slice(0, 3), target: values.slice(3, 6), fov: values[6] };
}

/** SuperSplat shows a scene turned half round z. @param {Vector} point */
const turned = ([x, y, z]) => [-x, -y, z];

/** The contents of a settings file, version 2. @param {Track} track @param {number[]} color */
export function settingsOf({ shots, times, frames, loops }, color) {
  const position = shots.flatMap((shot) => turned(shot.position));
  const target = shots.flatMap((shot) => turned(shot.target));
  const fov = shots.map((shot) => shot.fov);
  const enabled = false;
  return {
    version: 2,
    tonemapping: "none",
    highPrecisionRendering: false,
    background: { color },
    // The format requires these, even when they are off.
    postEffectSettings: {
      sharpness: { enabled, amount: 0 },
      bloom: { enabled, intensity: 0, blurLevel: 1 },
      grading: { enabled, brightness: 0, contrast: 1, saturation: 1, tint: [1, 1, 1] },
      vignette: { enabled, intensity: 0, inner: 0, outer: 1, curvature: 1 },
      fringing: { enabled, intensity: 0 },
    },
    cameras: [
      { initial: { position: position.slice(0, 3), target: target.slice(0, 3), fov: fov[0] } },
    ],
    animTracks: [
      {
        name: "path",
        duration: frames / FRAME_RATE,
        frameRate: FRAME_RATE,
        loopMode: loops ? "repeat" : "none",
        interpolation: "spline",
        smoothness: 1,
        keyframes: { times, values: { position, target, fov } },
      },
    ],
    annotations: [],
    startMode: "animTrack",
  };
}
