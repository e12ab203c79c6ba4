import { SHADERS } from "./shaders.js";

/** @typedef {keyof typeof FORMATS} Format */
/**
 * @typedef {object} Texture
 * @property {WebGLTexture} handle
 * @property {number} width
 * @property {number} height
 * @property {Format} format
 * @property {WebGLFramebuffer} [target]
 */
/** @typedef {Record<string, number | ArrayLike<number> | Texture>} Uniforms */
/** @typedef {{ program: WebGLProgram, setters: Map<string, (value: any) => void> }} Program */

/** @type {Record<string, (keyof WebGL2RenderingContext)[]>} Internal format, layout and type. */
const FORMATS = {
  mask: ["R8", "RED", "UNSIGNED_BYTE"],
  color: ["RGBA8", "RGBA", "UNSIGNED_BYTE"],
  half: ["R16F", "RED", "HALF_FLOAT"],
  halves: ["RGBA16F", "RGBA", "HALF_FLOAT"],
  singles: ["RGBA32F", "RGBA", "FLOAT"],
};

const UNITS = 32; // for textures, which every device has. The first is kept for writing to them.
const TABLE = 4096; // items in a row of a table, and its most rows

/** @param {HTMLCanvasElement} canvas */
export function openContext(canvas) {
  const gl = canvas.getContext("webgl2", { alpha: false, powerPreference: "high-performance" });
  return gl?.getExtension("EXT_color_buffer_float") ? gl : null;
}

/**
 * Red, green, blue and alpha from 0 to 1.
 * @param {string} color `#rrggbb` or `#rrggbbaa`
 */
export const rgba = (color) =>
  [1, 3, 5, 7].map((at) => Number.parseInt(`${color}ff`.slice(at, at + 2), 16) / 255);

/** @param {string} color */
export const isOpaque = (color) => rgba(color)[3] === 1;

/** The programs, buffers and textures of one scene, which are deleted together. */
export class Gpu {
  /** @type {Map<string, Program>} */
  #programs = new Map();
  /** @type {Map<object, () => void>} */
  #deleters = new Map();
  /** @type {Map<string, WebGLProgram>} */
  #compiling = new Map();
  /** @type {Texture[]} By unit. A WebGL call costs far more than a comparison, so none is repeated. */
  #bound = [];
  #nextUnit = 0;
  /** @type {WebGLProgram | undefined} */
  #inUse;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    gl.getExtension("EXT_color_buffer_float"); // a restored context has forgotten it
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    this.largestTexture = gl.getParameter(gl.MAX_TEXTURE_SIZE);
    this.blank = this.texture("color", 1, 1, new Uint8Array(4));
    this.noVertices = this.vertices();
  }

  /**
   * Starts to compile programs while the basis loads, so that none is left to make a picture late.
   * @param {string[]} names
   */
  prepare(...names) {
    for (const name of names) if (!this.#compiling.has(name)) this.#compiling.set(name, this.#compile(name));
  }

  /**
   * @param {Format} format @param {number} width @param {number} height @param {ArrayBufferView} [data]
   * @returns {Texture}
   */
  texture(format, width, height, data, { linear = false, mipmaps = false } = {}) {
    const { gl } = this;
    if (Math.max(width, height) > this.largestTexture) {
      throw new Error(
        `a texture of ${width} x ${height} is past this device's limit of ${this.largestTexture}`,
      );
    }
    const texture = { handle: gl.createTexture(), width, height, format };
    const levels = mipmaps ? Math.min(3, 1 + Math.floor(Math.log2(Math.max(width, height)))) : 1;
    const filter = linear ? gl.LINEAR : gl.NEAREST;
    this.#edit(texture);
    gl.texStorage2D(gl.TEXTURE_2D, levels, Number(gl[FORMATS[format][0]]), width, height);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, mipmaps ? gl.LINEAR_MIPMAP_LINEAR : filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    if (data) this.write(texture, data);
    this.#deleters.set(texture, () => {
      gl.deleteTexture(texture.handle);
      gl.deleteFramebuffer(/** @type {Texture} */ (texture).target ?? null);
    });
    return texture;
  }

  /**
   * `old` if it has this size, or else a new texture in its place.
   * @param {Texture | undefined} old @param {Format} format @param {number} width @param {number} height
   */
  sized(old, format, width, height, options = {}) {
    if (old?.width === width && old.height === height) return old;
    if (old) this.release(old);
    return this.texture(format, width, height, undefined, options);
  }

  /**
   * A texture whose rows follow one another, as docs/shaders.md says. It takes the place of `old`.
   * @param {Format} format @param {number} items
   * @param {Uint8Array | Uint16Array | Float32Array} [data] of the first items @param {Texture} [old]
   */
  table(format, items, data, old) {
    if (items > TABLE ** 2) throw new Error(`a table of ${items} items is past the limit of ${TABLE ** 2}`);
    const table = this.sized(old, format, TABLE, Math.ceil(items / TABLE) || 1);
    const channels = FORMATS[format][1] === "RGBA" ? 4 : 1;
    const filled = (data?.length ?? 0) / channels;
    const rows = Math.floor(filled / TABLE);
    if (data && rows) this.write(table, data, 0, 0, TABLE, rows);
    if (data && filled % TABLE)
      this.write(table, data.subarray(rows * TABLE * channels), 0, rows, filled % TABLE, 1);
    return table;
  }

  /** @param {Texture} texture @param {ArrayBufferView} data */
  write(texture, data, x = 0, y = 0, width = texture.width, height = texture.height) {
    const { gl } = this;
    const [, layout, type] = FORMATS[texture.format];
    this.#edit(texture);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, x, y, width, height, Number(gl[layout]), Number(gl[type]), data);
  }

  /**
   * A canvas as a texture, with its top row first.
   * @param {Texture | undefined} old @param {HTMLCanvasElement} canvas
   */
  picture(old, canvas) {
    const { gl } = this;
    const texture = this.sized(old, "color", canvas.width, canvas.height, { linear: true, mipmaps: true });
    this.#edit(texture);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, gl.RGBA, gl.UNSIGNED_BYTE, canvas);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, false);
    gl.generateMipmap(gl.TEXTURE_2D);
    return texture;
  }

  buffer() {
    const buffer = this.gl.createBuffer();
    this.#deleters.set(buffer, () => this.gl.deleteBuffer(buffer));
    return buffer;
  }

  /** A new vertex array, bound. */
  vertices() {
    const array = this.gl.createVertexArray();
    this.gl.bindVertexArray(array);
    this.#deleters.set(array, () => this.gl.deleteVertexArray(array));
    return array;
  }

  /** @param {string} name @param {Uniforms[]} groups A program ignores those that it does not have. */
  use(name, ...groups) {
    const { program, setters } = this.#programs.get(name) ?? this.#finish(name);
    if (program !== this.#inUse) this.gl.useProgram(program);
    this.#inUse = program;
    for (const uniforms of groups) for (const key in uniforms) setters.get(key)?.(uniforms[key]);
  }

  /**
   * Draws what a vertex shader makes from its index alone.
   * @param {number} count triangles @param {string} name @param {Uniforms[]} groups
   */
  triangles(count, name, ...groups) {
    this.use(name, ...groups);
    this.gl.bindVertexArray(this.noVertices);
    this.gl.drawArrays(this.gl.TRIANGLES, 0, 3 * count);
  }

  /**
   * Gives a function that draws strips of quads. A strip's vertices are numbered in pairs along it.
   * @param {number} count @param {number} quads in each
   */
  strips(count, quads) {
    const { gl } = this;
    const indices = new Uint32Array(6 * quads * count);
    for (let quad = 0; quad < quads * count; quad++) {
      const first = 2 * (quad + Math.floor(quad / quads));
      for (let at = 0; at < 6; at++) indices[6 * quad + at] = first + (at < 3 ? at : at - 2);
    }
    const array = this.vertices();
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.buffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    return (/** @type {string} */ name, /** @type {Uniforms[]} */ ...groups) => {
      this.use(name, ...groups);
      gl.bindVertexArray(array);
      gl.drawElements(gl.TRIANGLES, 6 * quads * count, gl.UNSIGNED_INT, 0);
    };
  }

  /**
   * Runs a program for every texel. Blending must be off.
   * @param {Texture} texture @param {string} name @param {Uniforms[]} groups
   */
  fill(texture, name, ...groups) {
    const { gl } = this;
    const attached = texture.target;
    texture.target ??= gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, texture.target);
    if (!attached)
      gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture.handle, 0);
    gl.viewport(0, 0, texture.width, texture.height);
    this.triangles(1, name, ...groups, { rows: texture.height });
  }

  /** @param {object} resource */
  release(resource) {
    this.#deleters.get(resource)?.();
    this.#deleters.delete(resource);
  }

  dispose() {
    for (const resource of this.#deleters.keys()) this.release(resource);
  }

  /**
   * Binds a texture to a unit, and makes that the unit which calls act on.
   * @param {Texture} texture
   */
  #edit(texture, unit = 0) {
    this.gl.activeTexture(this.gl.TEXTURE0 + unit);
    this.gl.bindTexture(this.gl.TEXTURE_2D, texture.handle);
    this.#bound[unit] = texture;
  }

  /** @param {string} name */
  #compile(name) {
    const { gl } = this;
    const program = gl.createProgram();
    for (const [index, kind] of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].entries()) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, SHADERS[name][index]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      this.#deleters.set(shader, () => gl.deleteShader(shader));
    }
    gl.linkProgram(program);
    this.#deleters.set(program, () => gl.deleteProgram(program));
    return program;
  }

  /** @param {string} name */
  #finish(name) {
    const { gl } = this;
    this.prepare(name);
    gl.flush(); // the device can get on with the earlier passes while it readies this one
    const program = /** @type {WebGLProgram} */ (this.#compiling.get(name));
    if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
      const logs = gl.getAttachedShaders(program)?.map((shader) => gl.getShaderInfoLog(shader));
      throw new Error(
        `the shader ${name} does not compile: ${logs?.join(" ")} ${gl.getProgramInfoLog(program)}`,
      );
    }
    gl.useProgram(program);
    const linked = { program, setters: this.#setters(program) };
    this.#programs.set(name, linked);
    return linked;
  }

  /** @param {WebGLProgram} program */
  #setters(program) {
    const { gl } = this;
    /** @type {Program["setters"]} */
    const setters = new Map();
    for (let index = gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) - 1; index >= 0; index--) {
      const { name, type } = /** @type {WebGLActiveInfo} */ (gl.getActiveUniform(program, index));
      const at = gl.getUniformLocation(program, name);
      // Programs take the units in turn, so that few textures have to be bound again for each picture.
      const unit = type === gl.SAMPLER_2D ? 1 + (this.#nextUnit++ % (UNITS - 1)) : 0;
      if (unit) gl.uniform1i(at, unit);
      /** @type {Record<number, (value: any) => void>} */
      const byType = {
        [gl.FLOAT]: (value) => gl.uniform1f(at, value),
        [gl.FLOAT_VEC2]: (value) => gl.uniform2fv(at, value),
        [gl.FLOAT_VEC3]: (value) => gl.uniform3fv(at, value),
        [gl.FLOAT_VEC4]: (value) => gl.uniform4fv(at, value),
        [gl.FLOAT_MAT4]: (value) => gl.uniformMatrix4fv(at, false, value),
      };
      /** @type {any} */
      let last;
      const rows = `${keyOf(name)}Rows`; // a table's height goes with it
      setters.set(keyOf(name), (value) => {
        if (unit) {
          if (this.#bound[unit] !== value) this.#edit(value, unit);
          setters.get(rows)?.(value.height);
        } else if (!unchanged(value, last)) {
          byType[type](value);
          last = value;
        }
      });
    }
    return setters;
  }
}

/**
 * `u_knots_shape` is set as `knotsShape`.
 * @param {string} uniform
 */
const keyOf = (uniform) =>
  uniform.replace(/^u_|\[0]$/g, "").replace(/_(\w)/g, (_, letter) => letter.toUpperCase());

/**
 * A typed array may have been refilled, so it never counts as unchanged.
 * @param {unknown} value @param {any} last
 */
function unchanged(value, last) {
  if (!Array.isArray(value) || !Array.isArray(last)) return typeof value === "number" && value === last;
  for (let i = 0; i < value.length; i++) if (value[i] !== last[i]) return false;
  return true;
}
