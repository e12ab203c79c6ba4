// Runs the files of tests/golden through the client. Only the socket is a stand-in.
async function goldenRunner() {
  const { decodeBasis } = await import("/codec/basis.js");
  const { decodeTextures } = await import("/codec/texture.js");
  const { ProtocolError } = await import("/codec/integers.js");
  const { conditionsOfStream } = await import("/condition.js");
  const { Mirror } = await import("/protocol/mirror.js");
  const { readMessage } = await import("/protocol/wire.js");
  const { Field } = await import("/gl/flow/field.js");
  const { uploadBasis } = await import("/gl/flow/basis.js");
  const { Gpu, openContext } = await import("/gl/gpu.js");
  const { Link } = await import("/protocol/link.js");
  const { decode } = await import("/protocol/msgpack.js");
  const gpu = new Gpu(openContext(document.createElement("canvas")));
  pace.rasterise = "all";

  function connect() {
    const peer = { acks: [], refusal: null };
    globalThis.WebSocket = class {
      static OPEN = 1;
      readyState = 1;
      constructor() {
        peer.socket = this;
      }
      send(bytes) {
        if (Array.isArray(decode(bytes))) peer.acks.push(decode(bytes)[0]);
      }
      close() {}
    };
    const nothing = () => {};
    const refused = ({ text }) => Object.assign(peer, { refusal: text });
    peer.link = new Link("", { welcome: nothing, scene: nothing, event: nothing, refused });
    peer.link.join({});
    peer.receive = (message) => {
      peer.socket.onmessage({ data: message.slice().buffer });
      return peer.link.backlog;
    };
    return peer;
  }

  function show({ stream: name, wall }, mirror, basis, fields) {
    const stream = mirror.stream(name);
    stream.play(mirror.clock, wall, false);
    if (!fields.has(stream)) {
      fields.set(stream, new Field(gpu, stream));
      if (stream.spec.basis) fields.get(stream).setBasis(uploadBasis(gpu, basis));
    }
    fields.get(stream).follow();
    const { t, knots } = stream.shown;
    return {
      t,
      behind: stream.timeline.behind,
      times: knots.map((knot) => knot.t),
      knots: knots.map((knot) => [...knot.coefficients]),
      fields: readFields(gpu, fields.get(stream)),
    };
  }

  const runs = {
    async textures({ blob }) {
      const { count, fields, ny, nx, halves, mask } = await decodeTextures(blob, 1);
      return { shape: [count, fields, ny, nx], halves: [...halves], mask: [...mask] };
    },

    async bases({ blob }) {
      const parts = Object.entries(await decodeBasis(blob));
      return Object.fromEntries(parts.map(([name, part]) => [name, part.length >= 0 ? [...part] : part]));
    },

    async sessions({ steps }) {
      const peer = connect();
      const fields = new Map();
      const results = [];
      let basis;
      for (const step of steps) {
        const { mirror } = peer.link;
        if (step.do === "receive") await peer.receive(step.message);
        if (step.do === "basis") basis = await decodeBasis(step.blob);
        const arrays = step.do === "columns" ? mirror.arrays.get(step.layer) : null;
        results.push({
          ack: peer.acks.pop() ?? null,
          refusal: peer.refusal,
          ...(step.do === "show" && show(step, mirror, basis, fields)),
          ...(step.do === "conditions" && {
            words: conditionsOfStream(mirror.stream("flow")).map(({ word }) => word),
          }),
          ...(arrays && { columns: arrays.columns, steps: arrays.steps, integers: [...arrays.integers] }),
        });
      }
      return results;
    },

    /** Whether each message is taken, after this scene. */
    async variants({ scene, messages }) {
      const taken = [];
      for (const bytes of messages) {
        try {
          const message = readMessage(bytes);
          const mirror = new Mirror(message.type === "scene" ? message : readMessage(scene));
          for (const update of message.updates ?? []) await mirror.apply(update);
          taken.push(true);
        } catch (error) {
          if (!(error instanceof ProtocolError)) throw error;
          taken.push(false);
        }
      }
      return taken;
    },

    /** After each message, the refusal or null. */
    async malformed({ blob, basis, messages }) {
      const why = (error) => (error instanceof ProtocolError ? error.message : Promise.reject(error));
      if (blob) return [await decodeTextures(blob, 1).then(() => null, why)];
      if (basis) return [await decodeBasis(basis).then(() => null, why)];
      const peer = connect();
      const refusals = [];
      for (const message of messages) refusals.push(await peer.receive(message).then(() => peer.refusal));
      return refusals;
    },
  };
  return (folder, base64) =>
    runs[folder](decode(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))));
}

globalThis.goldenRunner = goldenRunner;
