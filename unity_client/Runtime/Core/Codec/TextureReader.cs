using System;

namespace Vrflow.Core
{
    /// <summary>Decodes a basis or a texture update, plane after plane.</summary>
    public sealed class TextureReader
    {
        const int Magic = 0x31545256, HeaderBytes = 14;
        const long MaxValues = 1 << 28, FreeValues = 1 << 23, ValuesPerByte = 1024;

        readonly Sparse solid = new Sparse(), coefficients = new Sparse(), fixes = new Sparse();
        ArraySegment<byte> data;
        int[] grid = Array.Empty<int>();
        int fixWeight, plane;

        public int Count { get; private set; }
        public int Fields { get; private set; }
        public int Ny { get; private set; }
        public int Nx { get; private set; }

        /// <summary>255 for each cell in the fluid, and 0 for the rest. The next `Open` overwrites it.</summary>
        public byte[] Mask { get; private set; } = Array.Empty<byte>();

        /// <summary>How many values a texture or a basis of so many bytes may have.</summary>
        internal static long MostValues(int bytes) => Math.Min(MaxValues, FreeValues + ValuesPerByte * bytes);

        public void Open(ArraySegment<byte> blob)
        {
            if (blob.Count < HeaderBytes || BitConverter.ToInt32(blob.Array, blob.Offset) != Magic)
                throw new ProtocolException("a texture does not start with VRT1 and a header");
            (data, plane) = (blob, 0);
            (Count, Fields, Ny, Nx, fixWeight) = (Header(0), Header(1), Header(2), Header(3), Header(4));
            if (Fields == 0 || Ny == 0 || Nx == 0)
                throw new ProtocolException($"a texture has the empty shape {Fields} x {Ny} x {Nx}");
            double values = Math.Max((double)Count * Fields, 1) * Ny * Nx;
            long limit = MostValues(blob.Count);
            if (values > limit)
                throw new ProtocolException($"a texture has {values} values, past the limit of {limit} for its size");
            int planes = Count * Fields, cells = Ny * Nx;
            if (HeaderBytes + 4 * planes > blob.Count) throw new ProtocolException("a texture is cut short");
            for (int i = 0; i < planes; i++)
                if (!(Unit(i) > 0 && Unit(i) <= 65504))
                    throw new ProtocolException("a texture's unit is not above 0 and at most 65504");

            ArraySegment<byte> rest = solid.Load(blob.Slice(HeaderBytes + 4 * planes), cells);
            rest = fixes.Load(coefficients.Load(rest, planes * cells), planes * cells);
            if (rest.Count > 0) throw new ProtocolException($"a texture has {rest.Count} bytes after its end");
            if (Mask.Length != cells) (Mask, grid) = (new byte[cells], new int[cells]);
            solid.TakeMask(Mask);
        }

        /// <summary>Writes the next plane's half floats to `target[start]`, `target[start + stride]`...</summary>
        public unsafe void Read(ushort[] target, int start, int stride)
        {
            int cells = grid.Length, first = plane * cells;
            float unit = Unit(plane++);
            fixed (int* integers = grid)
            {
                Wavelet.Inverse(coefficients, first, integers, Nx, Ny);
                while (fixes.Place < first + cells)
                {
                    int cell = fixes.Place - first, fix = fixes.Take();
                    integers[cell] = fix == 0 ? 0 : integers[cell] + fix * fixWeight;
                }
                // Going through memory rounds to float32 at each step, even where Mono computes in float64.
                float* singles = (float*)integers;
                for (int i = 0; i < cells; i++) singles[i] = integers[i];
                for (int i = 0; i < cells; i++) singles[i] *= unit;
                byte[] mask = Mask;
                for (int i = 0; i < mask.Length; i++, start += stride)
                    target[start] = mask[i] == 0 ? (ushort)0 : Halves.FromBits((uint)integers[i]);
            }
        }

        int Header(int index) => BitConverter.ToUInt16(data.Array, data.Offset + 4 + 2 * index);

        float Unit(int index) => BitConverter.ToSingle(data.Array, data.Offset + HeaderBytes + 4 * index);
    }
}
