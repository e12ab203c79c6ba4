using System;
using System.Threading;

namespace Vrflow.Core
{
    /// <summary>Decodes a basis in bricks (docs/encodings.md, "A basis").</summary>
    sealed class BrickReader
    {
        const int Magic = 0x31425256, HeaderBytes = 24, MaxLevel = 24;

        readonly byte[] blob;
        readonly int modes, fields;
        readonly Tiling tiling;
        readonly Packed packed = new Packed();
        ArraySegment<byte> rest;

        BrickReader(byte[] blob)
        {
            if (blob.Length < HeaderBytes) throw CutShort();
            (this.blob, modes, fields) = (blob, Header(0), Header(1));
            Shape grid = new Shape(Header(4), Header(3), Header(2)), sides = new Shape(Header(7), Header(6), Header(5));
            bool fits = sides.X <= grid.X && sides.Y <= grid.Y && sides.Z <= grid.Z;
            if (modes == 0 || fields == 0 || sides.Count == 0 || !fits)
                throw new ProtocolException(
                    $"a basis has {modes} modes of {fields} fields on {grid} in bricks of {sides}");
            tiling = new Tiling(grid, sides);

            int Header(int index) => BitConverter.ToUInt16(blob, 4 + 2 * index);
        }

        public static bool Reads(byte[] blob) => blob.Length >= 4 && BitConverter.ToInt32(blob, 0) == Magic;

        public static Basis Read(byte[] blob, CancellationToken cancel) => new BrickReader(blob).Read(cancel);

        Basis Read(CancellationToken cancel)
        {
            CheckSize(0);
            var solid = new Sparse();
            var mask = new byte[tiling.Grid.Count];
            rest = solid.Load(new ArraySegment<byte>(blob).Slice(HeaderBytes), mask.Length);
            solid.TakeMask(mask);

            var ranks = new int[tiling.Bricks.Count];
            Packed.Reader counts = Take(ranks.Length + modes);
            long total = 0;
            for (int brick = 0; brick < ranks.Length; brick++) total += (uint)(ranks[brick] = (int)counts.Unsigned());
            CheckSize(total);
            int rows = (int)total;
            byte[] modeLevels = Levels(counts, modes), rowLevels = Levels(Take(rows), rows);
            uint smooth = BitConverter.ToUInt32(blob, HeaderBytes - 4);
            if (smooth > rows) throw new ProtocolException($"a basis has more smooth rows than its {rows}");

            Packed.Reader local = Take(rows * fields * (int)tiling.Sides.Count);
            var basis = new Basis(modes, fields, tiling, mask, ranks);
            (int Slot, byte Level)[] stored = StoredOrder(basis, ranks, rowLevels);
            var integers = new int[basis.BrickValues];
            for (int row = 0; row < rows; row++)
            {
                cancel.ThrowIfCancellationRequested();
                for (int i = 0; i < integers.Length; i++) integers[i] = local.Signed();
                if (row < smooth) SumUp(integers, tiling.Sides);
                float unit = Unit(stored[row].Level);
                ushort[] target = basis.Local;
                for (int i = 0, at = basis.Start(stored[row].Slot); i < integers.Length; i++, at += 4)
                    target[at] = Half(integers[i], unit);
            }

            Packed.Reader mix = Take(rows * modes);
            if (rest.Count > 0) throw new ProtocolException($"a basis has {rest.Count} bytes after its end");
            for (int mode = 0; mode < modes; mode++)
            {
                cancel.ThrowIfCancellationRequested();
                float unit = Unit(modeLevels[mode]);
                ushort[] target = basis.Mix;
                for (int row = 0, start = mode * basis.Rows; row < stored.Length; row++)
                    target[start + stored[row].Slot] = Half(mix.Signed(), unit);
            }
            return basis;
        }

        /// <summary>What must be made room for: the rows, or else one expanded texture.</summary>
        void CheckSize(double rows)
        {
            double values = (double)fields * tiling.Sides.Count;
            double size = Math.Max(rows * (values + modes), tiling.Bricks.Count * values);
            long limit = TextureReader.MostValues(blob.Length);
            if (size > limit)
                throw new ProtocolException(
                    $"a basis of {blob.Length} bytes has {size} values, past the limit of {limit}");
        }

        /// <summary>The next list, which lasts until the one after it is taken.</summary>
        Packed.Reader Take(int count)
        {
            if (rest.Count < 4) throw CutShort();
            uint length = BitConverter.ToUInt32(blob, rest.Offset);
            if (length > rest.Count - 4) throw CutShort();
            packed.Load(rest.Slice(4, (int)length), count);
            rest = rest.Slice(4 + (int)length);
            return packed.From(0);
        }

        static byte[] Levels(Packed.Reader list, int count)
        {
            var levels = new byte[count];
            for (int i = 0; i < count; i++)
            {
                uint level = list.Unsigned();
                if (level > MaxLevel) throw new ProtocolException($"a basis has a level past {MaxLevel}");
                levels[i] = (byte)level;
            }
            return levels;
        }

        /// <summary>
        /// The rows as the lists hold them: the highest level first, and otherwise brick after brick.
        /// </summary>
        static (int Slot, byte Level)[] StoredOrder(Basis basis, int[] ranks, byte[] levels)
        {
            var next = new int[MaxLevel + 1];
            foreach (byte level in levels)
                for (int lower = 0; lower < level; lower++) next[lower]++;
            var stored = new (int, byte)[levels.Length];
            for (int brick = 0, row = 0; brick < ranks.Length; brick++)
                for (int own = 0; own < ranks[brick]; own++, row++)
                    stored[next[levels[row]]++] = (4 * basis.FirstGroups[brick] + own, levels[row]);
            return stored;
        }

        /// <summary>Running sums along x, y and z, within each field.</summary>
        static void SumUp(int[] values, in Shape sides)
        {
            SumAlong(1, sides.X);
            SumAlong(sides.X, sides.Y);
            SumAlong(sides.X * sides.Y, sides.Z);

            void SumAlong(int pitch, int length)
            {
                for (int start = 0, block = pitch * length; start < values.Length; start += block)
                    for (int i = start + pitch; i < start + block; i++) values[i] += values[i - pitch];
            }
        }

        static float Unit(int level) => 1f / (1 << level);

        // The unit is a power of two, so the product is the same float32 even where Mono computes in float64.
        static unsafe ushort Half(int integer, float unit)
        {
            float value = integer * unit;
            return Halves.FromBits(*(uint*)&value);
        }

        static ProtocolException CutShort() => new ProtocolException("a basis is cut short");
    }
}
