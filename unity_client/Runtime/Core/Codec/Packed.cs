using System;
using System.IO;
using System.IO.Compression;

namespace Vrflow.Core
{
    /// <summary>Deflated integers (docs/encodings.md). One instance reuses its buffer for list after list.</summary>
    sealed class Packed
    {
        const int Escape = 255, BestDeflateRatio = 1032;

        byte[] raw = Array.Empty<byte>();
        int count;

        public void Load(ArraySegment<byte> data, int count)
        {
            this.count = count;
            using var source = new MemoryStream(data.Array, data.Offset, data.Count, false);
            using var inflater = new DeflateStream(source, CompressionMode.Decompress);
            long most = (long)BestDeflateRatio * data.Count;
            try
            {
                bool whole = Fill(inflater, 0, count, most) && Fill(inflater, count, EscapeAt(count), most);
                if (whole && data.Count > 0 && inflater.ReadByte() < 0) return;
            }
            // Mono reports bad data as an IOException.
            catch (Exception error) when (error is InvalidDataException || error is IOException)
            {
                throw new ProtocolException("packed integers are not valid deflate data");
            }
            throw new ProtocolException($"packed integers do not hold the {count} values that they should");
        }

        public Reader From(int index) => new Reader(raw, index, (int)EscapeAt(index));

        public struct Reader
        {
            readonly byte[] raw;
            int index, escape;

            public Reader(byte[] raw, int index, int escape) =>
                (this.raw, this.index, this.escape) = (raw, index, escape);

            public uint Unsigned()
            {
                uint value = raw[index++];
                if (value != Escape) return value;
                escape += 4;
                return BitConverter.ToUInt32(raw, escape - 4);
            }

            public int Signed()
            {
                uint stored = Unsigned();
                return (int)(stored >> 1) ^ -(int)(stored & 1);
            }
        }

        /// <summary>Where the first long value from `index` on is stored.</summary>
        long EscapeAt(int index)
        {
            long at = count;
            byte[] small = raw;
            for (int i = 0; i < index; i++)
                if (small[i] == Escape) at += 4;
            return at;
        }

        bool Fill(Stream inflater, int at, long end, long most)
        {
            if (end > Math.Min(most, 1 << 30)) return false;
            if (raw.Length < end) Array.Resize(ref raw, (int)(end + end / 4));
            for (int read; at < end; at += read)
                if ((read = inflater.Read(raw, at, (int)end - at)) == 0) return false;
            return true;
        }
    }
}
