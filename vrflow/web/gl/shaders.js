// Binds the generated passes of docs/shaders.md to WebGL2, and adds the page's own two.
import { GLSL } from "../glsl.js";

export const PARTICLE_COLUMNS = ["x", "y", "z", "size", "vx", "vy", "vz", "value"];
export const SURFACE_COLUMNS = ["frost", "snow", "rime", "glaze", "wet", "gel", "value"];
const FILLING = /** @type {const} */ ([
  "weigh",
  "sum",
  "residual",
  "carry",
  "trail",
  "swirl",
  "soften",
  "count",
  "scan",
  "find",
]);
const PRECISION = "precision highp float; precision highp int; precision highp sampler2D;";

/** @param {string} shared @param {string} vertex @param {string} fragment */
const stages = (shared, vertex, fragment) => [
  `#version 300 es\n${PRECISION}\n${GLSL.vrflow}${shared}${vertex}`,
  `#version 300 es\n#define FRAGMENT\n${PRECISION}\n${GLSL.vrflow}${shared}out vec4 result;${fragment}`,
];

/** @param {string} pass */
const everyTexel = (pass) =>
  stages(
    pass,
    `out vec2 uv;
    void main() {
      uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
      gl_Position = vec4(2.0 * uv - 1.0, 0, 1);
    }`,
    "in vec2 uv; void main() { result = compute(uv); }",
  );

/**
 * @param {string} pass @param {string} vertex sends what `place` gives
 * @param {string} color of the Varyings `i`. It leaves premultiplied.
 * @param {string} kind of interpolation
 */
const drawn = (pass, vertex, color = "shade(i)", kind = "smooth") =>
  stages(
    GLSL.drawing + pass,
    `${kind} out vec4 v_color, v_shape; ${kind} out vec3 v_toEye;
    void send(Varyings o) { gl_Position = o.position; v_color = o.color; v_shape = o.shape; v_toEye = o.toEye; }
    ${vertex}`,
    `${kind} in vec4 v_color, v_shape; ${kind} in vec3 v_toEye;
    void main() {
      Varyings i = Varyings(vec4(0), v_color, v_shape, v_toEye);
      vec4 color = ${color};
      result = vec4(color.rgb, 1) * color.a;
    }`,
  );

const TWO_TRIANGLES = `void main() {
  int index = gl_VertexID % 3 + gl_VertexID / 3;
  send(placeOnGrid(vec2(index & 1, index >> 1)));
}`;

const A_TRIANGLE_EACH = `void main() {
  int corner = gl_VertexID % 3;
  send(place(float(gl_VertexID / 3), corner == 0 ? vec2(-2, 0) : vec2(1, corner == 1 ? -1.7321 : 1.7321)));
}`;

export const RIBBON_QUADS = 15; // as the passes `trail` and `ribbons` have it

/** @param {number} quads in a strip, as `Gpu.strips` numbers its vertices */
const strips = (quads) => `void main() {
  int strip = gl_VertexID / ${2 * quads + 2}, along = gl_VertexID / 2 % ${quads + 1}, quad = min(along, ${quads - 1});
  send(place(float(${quads} * strip + quad), vec2(along - quad, 2 * (gl_VertexID & 1) - 1)));
}`;

/** @param {string} declarations @param {string} body gives the colour at `uv` */
const rectangle = (declarations, body) =>
  drawn(
    `${declarations}\n#ifdef FRAGMENT\nvec4 shade(vec2 uv) {${body}}\n#endif\n`,
    TWO_TRIANGLES,
    "shade(i.shape.xy)",
  );

/** @param {string[]} names */
const columns = (names, first = 0) =>
  names.map((name, at) => `layout(location = ${first + at}) in int a_${name};`).join("\n");

/** @param {boolean} coats */
const surface = (coats) =>
  drawn(
    `${GLSL.surface}\n#ifdef FRAGMENT\nin vec4 v_ice, v_more;\n#endif\n`,
    `layout(location = 0) in vec3 point;
    layout(location = 1) in vec3 normal;
    layout(location = 2) in vec2 seams;
    ${columns(SURFACE_COLUMNS, 3)}
    uniform vec4 u_ice_steps;
    uniform vec3 u_other_steps;
    out vec4 v_ice, v_more;
    void main() {
      vec3 others = vec3(a_wet, a_gel, a_value) * u_other_steps;
      send(place(point, normal, others.z));
      v_ice = vec4(a_frost, a_snow, a_rime, a_glaze) * u_ice_steps;
      v_more = vec4(others.xy, seams);
    }`,
    `shade(i, v_ice, v_more, ${coats})`,
  );

// Two triangles for each face.
const CUBE = `void main() {
  int face = gl_VertexID / 6, index = gl_VertexID % 3 + gl_VertexID % 6 / 3;
  vec3 corner = 2.0 * vec3(index & 1, index >> 1, face & 1) - 1.0;
  send(place(face < 2 ? corner : face < 4 ? corner.yzx : corner.zxy));
}`;

/** @type {Record<string, string[]>} */
export const SHADERS = {
  ...Object.fromEntries(FILLING.map((name) => [name, everyTexel(GLSL[name])])),
  streaks: drawn(GLSL.streaks, A_TRIANGLE_EACH),
  ribbons: drawn(GLSL.ribbons, strips(RIBBON_QUADS)),
  vortices: drawn(GLSL.vortices, strips(1)),
  spray: drawn(GLSL.spray, A_TRIANGLE_EACH),
  fall: drawn(GLSL.fall, A_TRIANGLE_EACH),
  sky: drawn(GLSL.sky, CUBE),
  surface: surface(false),
  coated: surface(true),

  cut: drawn(
    `${GLSL.cut}uniform vec2 u_choices;`,
    TWO_TRIANGLES,
    "shade(i, int(u_choices.x), u_choices.y > 0.0)",
  ),

  mesh: drawn(
    `${GLSL.mesh}uniform float u_rim;`,
    `layout(location = 0) in vec3 point;
    layout(location = 1) in vec3 normal;
    layout(location = 2) in vec4 color;
    layout(location = 3) in int value;
    uniform mat4 u_model;
    uniform float u_value_step;
    void main() {
      send(place((u_model * vec4(point, 1)).xyz, mat3(u_model) * normal, color, float(value) * u_value_step));
    }`,
    "shade(i, u_rim)",
  ),

  spheres: drawn(
    GLSL.spheres,
    `${columns(PARTICLE_COLUMNS)}
    uniform vec4 u_place_steps, u_motion_steps;
    uniform float u_width;
    void main() {
      vec4 sphere = vec4(a_x, a_y, a_z, a_size) * u_place_steps + vec4(0, 0, 0, u_width);
      send(place(sphere, vec4(a_vx, a_vy, a_vz, a_value) * u_motion_steps, vec2(0)));
      gl_PointSize = 2.0 * v_shape.z;
    }`,
    "shade(i, vec2(2, -2) * (gl_PointCoord - 0.5))",
    "flat",
  ),

  picture: rectangle(
    "uniform sampler2D u_picture;",
    `vec4 texel = texture(u_picture, vec2(uv.x, 1.0 - uv.y), -0.6); // premultiplied, for its mipmaps
    if (texel.a < 0.01) discard;
    return vec4(texel.rgb / texel.a, texel.a);`,
  ),

  floor: rectangle(
    "uniform float u_squares;",
    `vec2 squares = (uv - 0.5) * u_squares;
    vec2 away = abs(fract(squares + 0.5) - 0.5) / fwidth(squares);
    float line = 1.0 - min(min(away.x, away.y), 1.0);
    return vec4(0.6, 0.72, 0.9, (0.07 + 0.16 * line) * (1.0 - smoothstep(0.1, 0.5, distance(uv, vec2(0.5)))));`,
  ),
};

/**
 * The name of a copy of a program in which some uniforms are constants. A driver leaves out the branches
 * that they rule out, so it compiles sooner and runs faster.
 * @param {string} name @param {Record<string, number | number[]>} constants by their names, without `u_`
 */
export function specialised(name, constants) {
  const copy = `${name} ${JSON.stringify(constants)}`;
  SHADERS[copy] ??= SHADERS[name].map((source) =>
    source.replace(/uniform (\w+) u_(\w+);/g, (declaration, type, key) =>
      key in constants ? `const ${type} u_${key} = ${type}(${constants[key]});` : declaration,
    ),
  );
  return copy;
}
