using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Threading;

namespace Vrflow.Core
{
    /// <summary>
    /// Gets each scene's bases from the cache or the server and decodes them, away from every busy thread.
    /// </summary>
    sealed class BasisLoader
    {
        const int ChunkBytes = Protocol.ChunkBytes, ChunksInFlight = Protocol.ChunksInFlight;

        readonly Receiver receiver;
        readonly Storage storage;
        readonly BlockingCollection<Scene> scenes = new BlockingCollection<Scene>();
        readonly BlockingCollection<ChunkMessage> chunks = new BlockingCollection<ChunkMessage>(ChunksInFlight);

        public BasisLoader(Receiver receiver, Storage storage)
        {
            (this.receiver, this.storage) = (receiver, storage);
            receiver.SceneCame += scene =>
            {
                scenes.TryTake(out _);
                scenes.Add(scene);
            };
            receiver.ChunkCame += chunk =>
            {
                if (!chunks.TryAdd(chunk)) throw new ProtocolException("more chunks came than were asked for");
            };
        }

        /// <summary>How much of the current download has come, from 0 to 100.</summary>
        public int Percent { get; private set; } = 100;

        public long BytesFetched { get; private set; }

        public void Run(CancellationToken cancel)
        {
            foreach (Scene scene in scenes.GetConsumingEnumerable(cancel))
                foreach (FlowStream stream in scene.Streams.OrderBy(stream => stream.Optional))
                {
                    if (stream.BasisBlob == null || stream.Basis != null || scene != receiver.Scene) continue;
                    byte[] bytes = storage.ReadBlob(stream.BasisBlob) ?? Fetch(stream.BasisBlob, cancel);
                    scene.ShareBasis(stream.BasisBlob.Hash, Basis.Decode(bytes, cancel));
                }
        }

        byte[] Fetch(Blob blob, CancellationToken cancel)
        {
            var bytes = new byte[blob.Size];
            for (int done = 0, asked = 0; done < blob.Size;)
            {
                Percent = (int)(100L * done / blob.Size);
                for (; asked < Math.Min(blob.Size, done + ChunksInFlight * ChunkBytes); asked += ChunkBytes)
                    receiver.Outbox.Fetch(blob.Hash, asked);
                ChunkMessage chunk = chunks.Take(cancel);
                byte[] data = chunk.Data;
                if (chunk.Hash != blob.Hash || chunk.Offset != done
                    || data.Length != Math.Min(ChunkBytes, blob.Size - done))
                    throw new ProtocolException("a chunk of the basis is missing or is not the one asked for");
                data.CopyTo(bytes, done);
                done += data.Length;
                BytesFetched += data.Length;
            }
            Percent = 100;
            if (Blob.HashOf(bytes) != blob.Hash) throw new ProtocolException("the basis does not match its hash");
            storage.WriteBlob(blob, bytes);
            return bytes;
        }
    }
}
