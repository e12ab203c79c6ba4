/**
 * The mean x and z of the pixels that a source's drops cover as they pass a level, seen from above.
 * It adds up many pictures of the scene's own drawing of its spray.
 */
globalThis.drawnLanding = async (source, [x, y, z]) => {
  const [PIXELS, HALF_WIDTH, HALF_DEPTH, ABOVE] = [256, 2, 0.03, 10];
  const { stage, mirror } = app.show;
  const { gpu } = stage;
  const { gl } = gpu;
  const spray = stage.drawing("spray");
  // Seeded, and without the numbers that make a drop a puff of mist: a few of those would outweigh the rest.
  let state = 1;
  Math.random = () => {
    state = (48271 * state) % 2147483647;
    return (97 * (state / 2147483647)) % 1 < 0.025 ? Math.random() : state / 2147483647;
  };
  Object.assign(pace, { held: true, rasterise: "all" });
  await mirror.apply({ type: "sources", layer: "spray", sources: [source], wind: [0, 0, 0] });
  const advance = (elapsed) => spray.advance({ elapsed, client: "nobody", head: [x, y, z] });
  advance(1);

  const [across, down] = [1 / HALF_WIDTH, 1 / HALF_DEPTH];
  const camera = [across, 0, 0, 0, 0, 0, down, 0, 0, across, 0, 0, -x * across, -z * across, -y * down, 1];
  const target = gpu.texture("halves", PIXELS, PIXELS);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, target.handle, 0);
  gl.viewport(0, 0, PIXELS, PIXELS);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE);
  for (let picture = 0; picture < 40; picture++) {
    advance(0.01);
    spray.translucent({ camera, eye: [x, y + ABOVE, z], focal: (ABOVE * PIXELS * across) / 2 });
  }
  const pixels = new Float32Array(4 * PIXELS ** 2);
  gl.readPixels(0, 0, PIXELS, PIXELS, gl.RGBA, gl.FLOAT, pixels);

  const sums = [0, 0, 0];
  for (let at = 0; at < PIXELS ** 2; at++) {
    const place = [(at % PIXELS) + 0.5, Math.floor(at / PIXELS) + 0.5, 1];
    for (const i of [0, 1, 2]) sums[i] += pixels[4 * at + 3] * place[i];
  }
  return [x, z].map((middle, i) => middle + HALF_WIDTH * ((2 * sums[i]) / sums[2] / PIXELS - 1));
};
