/** @import { Control, Layer, Stream, View } from "./messages.js" */
/** @import { Mirror } from "./mirror.js" */
import { indicesOf, ProtocolError } from "../codec/integers.js";

/**
 * Throws unless the scene has every stream, quantity, colour map and vertex that its layers name, each once.
 * @param {Mirror} mirror
 */
export function checkReferences(mirror) {
  const { streams, layers, controls } = mirror.scene;
  const named = mirror.streams.size + mirror.layers.size + new Set(controls.map(({ id }) => id)).size;
  if (named < streams.length + layers.length + controls.length)
    throw new ProtocolError("two streams, layers or controls have the same name");
  for (const stream of streams) checkStream(stream);
  for (const only of ["motion", "sky"])
    if (layers.filter(({ kind }) => kind === only).length > 1)
      throw new ProtocolError(`the scene has more than one ${only} layer`);
  checkLayers(mirror, layers);
}

/**
 * Throws unless a setting's views can take the place of a slice's own.
 * @param {Mirror} mirror @param {Control} control @param {View[]} views
 */
export function checkViews(mirror, control, views) {
  const layer = mirror.layers.get(control.kind === "choice" ? control.layer : "");
  if (layer?.kind !== "slice" || layer.views.length !== views.length)
    throw new ProtocolError(`${control.id} chooses among no slice's ${views.length} views`);
  checkLayers(mirror, [{ ...layer, views }]);
}

/** @param {Stream} stream */
function checkStream({ name, modes, basis, nz, extent, has_w: hasW, fields }) {
  if (modes && !basis) throw new ProtocolError(`stream ${name} has ${modes} modes and no basis`);
  if (extent.length !== (nz > 1 ? 6 : 4))
    throw new ProtocolError(`stream ${name} needs two edges for each axis in its extent`);
  if (hasW && ![..."uvw"].every((part) => fields.some((field) => field.name === part)))
    throw new ProtocolError(`the velocity of stream ${name} lacks u, v or w`);
}

/** @param {Mirror} mirror @param {Layer[]} layers */
function checkLayers(mirror, layers) {
  for (const layer of layers) {
    if (layer.kind === "tracers" || layer.kind === "vortices" || (layer.kind === "emitter" && layer.stream))
      checkQuantity(mirror, layer.stream, "speed");
    const views = layer.kind === "slice" ? layer.views : [];
    for (const { stream, minus, quantity } of views)
      for (const name of [stream, minus || stream]) checkQuantity(mirror, name, quantity);
    for (const part of [layer, ...views]) {
      if ("scale" in part && part.scale && !mirror.scene.colormaps[part.scale.colormap]) {
        throw new ProtocolError(`the scene has no colour map ${part.scale.colormap}`);
      }
    }
    if (layer.kind === "mesh" && indicesOf(layer.triangles).some((at) => 12 * at >= layer.vertices.length))
      throw new ProtocolError(`a triangle of ${layer.id} names a vertex that it lacks`);
    if (layer.kind === "mesh" && layer.seams.length && 3 * layer.seams.length !== 2 * layer.vertices.length)
      throw new ProtocolError(`the seams of ${layer.id} are not two for each vertex`);
    if (layer.kind === "mesh" && layer.mount && !layer.finish)
      throw new ProtocolError(`mesh ${layer.id} has a mount but no finish`);
  }
}

/** @param {Mirror} mirror @param {string} stream @param {string} quantity */
function checkQuantity(mirror, stream, quantity) {
  const names = mirror.stream(stream).spec.fields.map(({ name }) => name);
  if (names.includes("u") && names.includes("v")) names.push("speed", "vorticity");
  if (!names.includes(quantity)) throw new ProtocolError(`stream ${stream} has no ${quantity}`);
}
