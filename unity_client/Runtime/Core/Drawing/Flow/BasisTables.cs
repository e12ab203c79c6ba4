using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// A basis on the GPU (docs/shaders.md). It goes up a part in each picture, so that none is late.
    /// </summary>
    sealed class BasisTables
    {
        // Of half-float texels: 2 MB.
        const int RowsInAPicture = 64;

        readonly Kit kit;
        readonly Basis basis;
        readonly TexelTable local, mix, bricks, mask;
        readonly IMaterial weigh, sum;
        readonly float[] padded;
        TexelTable staging;
        int sent;

        public BasisTables(Kit kit, Basis basis)
        {
            (this.kit, this.basis, padded) = (kit, basis, new float[(basis.Modes + 3) / 4 * 4]);
            local = new TexelTable(kit, basis.Local.Length / 4, Texels.Half4, target: true);
            mix = new TexelTable(kit, (long)padded.Length * basis.Groups, Texels.Half4, target: true);
            bricks = new TexelTable(kit, basis.Tiling.Bricks.Count, Texels.Float4).Write(GroupsOfBricks(), 4);
            mask = new TexelTable(kit, basis.Mask.Length, Texels.Byte).Write(basis.Mask, 1);
            int rows = Math.Min(RowsInAPicture, Math.Max(local.Rows, mix.Rows));
            staging = new TexelTable(kit, rows * TexelTable.Width, Texels.Half4);

            (weigh, sum) = (kit.Material("Weigh"), kit.Material("Sum"));
            mix.Bind(weigh, "u_mix", "u_mix_rows");
            weigh.Set("u_quads", padded.Length / 4);
            weigh.Set("u_groups", basis.Groups);
            weigh.Set("u_rows", TexelTable.RowsFor(basis.Groups));
            local.Bind(sum, "u_local", "u_local_rows");
            bricks.Bind(sum, "u_bricks", "u_bricks_rows");
            mask.Bind(sum, "u_mask", "u_mask_rows");
            sum.Set("u_sides", new Vector4(basis.Tiling.Sides.Vector, 0));
            sum.Set("u_values", basis.BrickValues);
        }

        public bool Ready => staging == null;

        /// <summary>What an expansion of all the fields reads of it.</summary>
        public long Bytes => 2L * (basis.Local.Length + basis.Mix.Length);

        public void UploadMore()
        {
            if (Ready) return;
            (TexelTable table, ushort[] values, int row) =
                sent < local.Rows ? (local, basis.Local, sent) : (mix, basis.Mix, sent - local.Rows);
            int rows = Math.Min(staging.Rows, table.Rows - row);
            kit.Graphics.Copy(staging.Write(values, 4, 4 * TexelTable.Width * row).Texture, rows, table.Texture, row);
            if ((sent += rows) < local.Rows + mix.Rows) return;
            staging.Dispose();
            staging = null;
        }

        /// <summary>What one instant needs between the two passes.</summary>
        public sealed class Weights
        {
            internal ITexture Coefficients;
            internal TexelTable Table;
            internal int Version;
        }

        /// <summary>
        /// Writes the sum of modes. Unless it is `last`, it is left unrounded for a residual to be added.
        /// </summary>
        public void Expand(
            Instant instant, Weights weights, Vector3 fields, in Mosaic mosaic, ITexture target, bool last)
        {
            if (weights.Version != instant.Version) Weigh(instant, weights);
            weights.Table.Bind(sum, "u_weights", "u_weights_rows");
            mosaic.Bind(sum);
            sum.Set("u_fields", new Vector4(fields, 0));
            sum.Set("u_last", last ? 1 : 0);
            kit.Graphics.Fill(target, sum);
        }

        void Weigh(Instant instant, Weights weights)
        {
            Array.Copy(instant.Coefficients, padded, basis.Modes);
            kit.Fit(ref weights.Coefficients, padded.Length / 4, 1, Texels.Float4).Write(padded);
            weigh.Set("u_coefficients", weights.Coefficients);
            (weights.Table ??= new TexelTable(kit, basis.Groups, Texels.Float4, target: true)).Fill(weigh);
            weights.Version = instant.Version;
        }

        float[] GroupsOfBricks()
        {
            int[] first = basis.FirstGroups;
            var texels = new float[4 * (first.Length - 1)];
            for (int brick = 0; brick < first.Length - 1; brick++)
                (texels[4 * brick], texels[4 * brick + 1]) = (first[brick], first[brick + 1] - first[brick]);
            return texels;
        }
    }
}
