import { decodeBasis } from "../codec/basis.js";

self.onmessage = ({ data }) =>
  decodeBasis(data).then(
    (basis) => self.postMessage(basis, { transfer: [basis.local.buffer, basis.mix.buffer] }),
    (error) => self.postMessage(error),
  );
