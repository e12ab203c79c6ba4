/** @import { Source } from "./protocol/messages.js" */
import { length, subtract } from "./space.js";

const HALF_AS_LOUD = 3; // metres
const EASING = 0.05 / 3; // seconds: three of these bring it nearly there
const HOLD = 0.3; // seconds, after which it dies away unless a picture renews it
const LOOP = 2; // seconds of noise

/** @type {AudioContext | undefined} A browser allows a page only a few. */
let context;
let muted = false;

export function toggleSound() {
  muted = !muted;
}

/** An emitter's voice: filtered noise that follows its loudest source. */
export class Hiss {
  /** @type {{ noise: AudioBufferSourceNode, filter: BiquadFilterNode, gain: GainNode } | undefined} */
  #nodes;
  #renewed = 0;
  loudness = 0;

  /** @param {Source[]} sources @param {Vector} head */
  follow(sources, head) {
    let [loudness, speed] = [0, 0];
    for (const source of muted ? [] : sources) {
      const own =
        (source.sound * source.trigger) / (1 + length(subtract(source.position, head)) / HALF_AS_LOUD);
      if (own > loudness) [loudness, speed] = [Math.min(own, 1), source.speed];
    }
    // Before the user has pressed anything, a browser refuses to make a sound.
    if (loudness && navigator.userActivation?.hasBeenActive && globalThis.AudioContext)
      this.#nodes ??= voice();
    const changed = Math.abs(loudness - this.loudness) > 0.1 * loudness;
    if (changed) this.loudness = loudness;
    if (!context || !this.#nodes) return;
    const now = context.currentTime;
    if (!changed && (!loudness || now - this.#renewed < HOLD / 3)) return;
    this.#renewed = now;
    if (context.state === "suspended") context.resume().catch(() => {});
    const { filter, gain } = this.#nodes;
    gain.gain.cancelScheduledValues(now).setTargetAtTime(loudness / 2, now, EASING);
    gain.gain.setTargetAtTime(0, now + HOLD, EASING);
    if (speed > 0) filter.frequency.setTargetAtTime(Math.min(600 + 120 * speed, 8000), now, EASING);
  }

  close() {
    this.#nodes?.noise.stop();
    this.#nodes?.gain.disconnect();
  }
}

function voice() {
  context ??= new AudioContext();
  const { sampleRate } = context;
  const buffer = new AudioBuffer({ length: LOOP * sampleRate, sampleRate });
  buffer.copyToChannel(
    Float32Array.from({ length: buffer.length }, () => 2 * Math.random() - 1),
    0,
  );
  const noise = new AudioBufferSourceNode(context, { buffer, loop: true });
  const filter = new BiquadFilterNode(context, { type: "bandpass", Q: 0.7, frequency: 2000 });
  const gain = new GainNode(context, { gain: 0 });
  noise.connect(filter).connect(gain).connect(context.destination);
  noise.start();
  return { noise, filter, gain };
}
