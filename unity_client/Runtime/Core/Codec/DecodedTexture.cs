using System;

namespace Vrflow.Core
{
    /// <summary>A texture update, as half floats: field after field, each in the order of its cells.</summary>
    public sealed class DecodedTexture
    {
        public Shape Cells { get; private set; }
        public ushort[] Values { get; private set; } = Array.Empty<ushort>();
        public byte[] Mask { get; private set; } = Array.Empty<byte>();

        /// <summary>The scene time that it belongs to.</summary>
        public double Time { get; internal set; }

        /// <summary>The server's estimate of the error, or NaN.</summary>
        public float Error { get; internal set; }

        /// <summary>The reader's rows are those of `slices` slices, one after another.</summary>
        internal void Read(TextureReader reader, int slices)
        {
            Cells = new Shape(reader.Nx, reader.Ny / slices, slices);
            int count = reader.Mask.Length;
            if (Mask.Length != count) (Mask, Values) = (new byte[count], new ushort[count * reader.Fields]);
            reader.Mask.CopyTo(Mask, 0);
            for (int field = 0; field < reader.Fields; field++) reader.Read(Values, field * count, 1);
        }
    }
}
