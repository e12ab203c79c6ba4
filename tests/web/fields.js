/** What the GPU holds for each of a stream's fields now: SI values cell by cell, and NaN where masked. */
globalThis.readFields = ({ gl }, source) =>
  source.stream.spec.fields.map(({ name }) => {
    const { field, offset, scale, shape, tiles } = source.flow([name]);
    const [nx, ny, nz] = shape;
    const texels = new Float32Array(4 * nx * ny * nz);
    gl.bindFramebuffer(gl.FRAMEBUFFER, field.target);
    for (let z = 0; z < nz; z++) {
      const corner = [nx * (z % tiles[0]), ny * Math.floor(z / tiles[0])];
      gl.readPixels(...corner, nx, ny, gl.RGBA, gl.FLOAT, texels, 4 * nx * ny * z);
    }
    const value = (cell) => (texels[4 * cell + 3] ? offset[0] + scale[0] * texels[4 * cell] : Number.NaN);
    return Array.from({ length: texels.length / 4 }, (_, cell) => value(cell)).join();
  });
