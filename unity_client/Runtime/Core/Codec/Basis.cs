using System;
using System.Threading;

namespace Vrflow.Core
{
    /// <summary>
    /// A stream's modes, in bricks (docs/encodings.md, "A basis"). A brick's rows come in groups of four, which lie
    /// side by side as the channels of a GPU's texel do. Spare rows are 0.
    /// </summary>
    public sealed class Basis
    {
        public readonly int Modes, Fields;
        public readonly Tiling Tiling;

        /// <summary>255 for each cell in the fluid, and 0 for the rest.</summary>
        public readonly byte[] Mask;

        /// <summary>Each brick's first group, and then the number of groups.</summary>
        public readonly int[] FirstGroups;

        /// <summary>Half floats: group after group, each a texel for each of `BrickValues`.</summary>
        public readonly ushort[] Local;

        /// <summary>Half floats: mode after mode, each a value for each of `Rows`.</summary>
        public readonly ushort[] Mix;

        internal Basis(int modes, int fields, in Tiling tiling, byte[] mask, int[] ranks)
        {
            (Modes, Fields, Tiling, Mask, FirstGroups) = (modes, fields, tiling, mask, new int[ranks.Length + 1]);
            for (int brick = 0; brick < ranks.Length; brick++)
                FirstGroups[brick + 1] = FirstGroups[brick] + (ranks[brick] + 3) / 4;
            (Local, Mix) = (new ushort[(long)Rows * BrickValues], new ushort[(long)Rows * modes]);
        }

        public int Groups => FirstGroups[FirstGroups.Length - 1];

        /// <summary>The spare ones included.</summary>
        public int Rows => 4 * Groups;

        /// <summary>In a local mode: field after field, and within one the brick's cells.</summary>
        public int BrickValues => Fields * (int)Tiling.Sides.Count;

        public static Basis Decode(byte[] blob, CancellationToken cancel = default) =>
            BrickReader.Reads(blob) ? BrickReader.Read(blob, cancel) : FromTextures(blob, cancel);

        /// <summary>Where a row starts in `Local`. Its values lie four apart.</summary>
        internal int Start(int row) => (row & ~3) * BrickValues + (row & 3);

        /// <summary>Whole textures are one brick, whose mix is the identity.</summary>
        static Basis FromTextures(byte[] blob, CancellationToken cancel)
        {
            const ushort one = 0x3c00;
            var reader = new TextureReader();
            reader.Open(blob);
            if (reader.Count > Protocol.MaxModes)
                throw new ProtocolException($"a basis has {reader.Count} modes, past the limit of {Protocol.MaxModes}");
            var grid = new Shape(reader.Nx, reader.Ny, 1);
            int[] ranks = { reader.Count };
            var basis = new Basis(reader.Count, reader.Fields, new Tiling(grid, grid), reader.Mask, ranks);
            for (int mode = 0; mode < basis.Modes; mode++)
            {
                cancel.ThrowIfCancellationRequested();
                basis.Mix[mode * basis.Rows + mode] = one;
                for (int field = 0; field < basis.Fields; field++)
                    reader.Read(basis.Local, basis.Start(mode) + 4 * field * basis.Mask.Length, 4);
            }
            return basis;
        }
    }
}
