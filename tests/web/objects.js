// Runs before the page. `glObjects` holds every WebGL object that has been made and not deleted.
globalThis.glObjects = new Set();

for (const kind of ["Buffer", "Framebuffer", "Program", "Shader", "Texture", "VertexArray"]) {
  const methods = WebGL2RenderingContext.prototype;
  const [create, remove] = [methods[`create${kind}`], methods[`delete${kind}`]];
  methods[`create${kind}`] = function (...given) {
    const made = create.apply(this, given);
    glObjects.add(made);
    return made;
  };
  methods[`delete${kind}`] = function (made) {
    glObjects.delete(made);
    remove.call(this, made);
  };
}
