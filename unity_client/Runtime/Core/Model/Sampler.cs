using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// A stream's fields at single points, on the CPU. It weighs only the bricks that are asked about.
    /// </summary>
    sealed class Sampler
    {
        readonly FlowStream stream;
        Basis basis;
        float[] weights;
        int[] weighed;

        public Sampler(FlowStream stream) => this.stream = stream;

        /// <summary>In texture units, at texture coordinates within the grid. False outside the fluid.</summary>
        public bool TrySample(int field, Vector3 uvw, out float value)
        {
            DecodedTexture whole = stream.Texture.Current;
            Shape cells = whole?.Cells ?? stream.Cells;
            byte[] mask = whole?.Mask ?? stream.Basis.Mask;
            float sum = 0, fluid = 0;
            for (int corner = 0; corner < (cells.Z > 1 ? 8 : 4); corner++)
            {
                float weight = Corner(uvw, cells, corner, out int x, out int y, out int z);
                if (weight == 0 || mask[cells.Index(x, y, z)] == 0) continue;
                fluid += weight;
                sum += weight * (whole == null ? Modal(field, x, y, z) : WithModes(whole, field, x, y, z));
            }
            value = sum / fluid;
            return fluid >= 0.5f;
        }

        float WithModes(DecodedTexture whole, int field, int x, int y, int z)
        {
            Shape cells = whole.Cells;
            float value = Halves.ToSingle(whole.Values[field * whole.Mask.Length + cells.Index(x, y, z)]);
            if (stream.Modes == 0) return value;
            if (cells.Matches(stream.Cells)) return value + Modal(field, x, y, z);
            var centre = new Vector3((x + 0.5f) / cells.X, (y + 0.5f) / cells.Y, 0);
            for (int corner = 0; corner < 4; corner++)
                value += Corner(centre, stream.Cells, corner, out x, out y, out z) * Modal(field, x, y, z);
            return value;
        }

        float Modal(int field, int x, int y, int z)
        {
            if (basis != stream.Basis)
            {
                basis = stream.Basis;
                (weights, weighed) = (new float[basis.Rows], new int[basis.Tiling.Bricks.Count]);
            }
            int brick = basis.Tiling.Locate(x, y, z, out int within);
            int first = 4 * basis.FirstGroups[brick], end = 4 * basis.FirstGroups[brick + 1];
            Instant now = stream.Now;
            if (weighed[brick] != now.Version) Weigh(first, end, now.Coefficients);
            weighed[brick] = now.Version;

            int place = 4 * (field * (int)basis.Tiling.Sides.Count + within);
            float sum = 0;
            for (int row = first; row < end; row++)
                sum += weights[row] * Halves.ToSingle(basis.Local[basis.Start(row) + place]);
            return sum;
        }

        void Weigh(int first, int end, float[] coefficients)
        {
            ushort[] mix = basis.Mix;
            Array.Clear(weights, first, end - first);
            for (int mode = 0, rows = basis.Rows; mode < basis.Modes; mode++)
                for (int row = first; row < end; row++)
                    weights[row] += coefficients[mode] * Halves.ToSingle(mix[mode * rows + row]);
        }

        /// <summary>The weight and the cell of one of the corners round a point, clamped at the edges.</summary>
        static float Corner(Vector3 uvw, in Shape cells, int corner, out int x, out int y, out int z)
        {
            float weight = Along(uvw.X, cells.X, corner & 1, out x) * Along(uvw.Y, cells.Y, corner >> 1 & 1, out y);
            z = 0;
            return cells.Z > 1 ? weight * Along(uvw.Z, cells.Z, corner >> 2, out z) : weight;
        }

        static float Along(float share, int count, int upper, out int cell)
        {
            float place = share * count - 0.5f;
            int index = (int)Math.Floor(place) + upper;
            cell = Math.Clamp(index, 0, count - 1);
            return 1 - Math.Abs(place - index);
        }
    }
}
