using System;
using System.Collections.Generic;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A basis on the GPU (docs/shaders.md). It goes up a few tiles a picture, so that none is late.</summary>
    sealed class Atlases
    {
        const int MaxTiles = 32, MaxAcross = 8, BytesPerPicture = 2 << 20;

        readonly Kit kit;
        readonly Basis basis;
        readonly List<(ITexture Texture, int First, int Across, int Up)> atlases =
            new List<(ITexture, int, int, int)>();
        readonly IMaterial expand;
        readonly float[] coefficients = new float[4 * 4 * MaxTiles];
        readonly int height;
        ITexture staging;
        int sent, places;

        public Atlases(Kit kit, Basis basis)
        {
            (this.kit, this.basis, height) = (kit, basis, basis.Tiling.Grid.Y * basis.Fields);
            (expand, staging) = (kit.Material("Expand"), kit.Texture(basis.Tiling.Grid.X, height, Texels.Half4));
        }

        public bool Ready => staging == null;

        public void Upload()
        {
            for (long bytes = 0; !Ready && bytes < BytesPerPicture; bytes += 8L * basis.Tiling.Grid.X * height)
            {
                if (sent == places) AddAtlas();
                (ITexture texture, int first, int across, _) = atlases[atlases.Count - 1];
                // A spare place is multiplied by 0, so any finite numbers will do.
                if (sent < Tiles) staging.Write(Tile(sent));
                kit.Graphics.Copy(
                    staging, texture, (sent - first) % across * basis.Tiling.Grid.X, (sent - first) / across * height);
                if (++sent < Math.Max(places, Tiles)) continue;
                kit.Free(staging);
                staging = null;
            }
        }

        /// <summary>Writes the sum of modes at four knots into `sums`. It may swap the two targets.</summary>
        public void Expand(float[] knots, ref ITexture sums, ref ITexture spare)
        {
            ITexture previous = kit.Blank;
            foreach ((ITexture texture, int first, int across, int up) in atlases)
            {
                Array.Clear(coefficients, 0, coefficients.Length);
                Array.Copy(knots, 16 * first, coefficients, 0, 4 * Math.Min(4 * across * up, basis.Modes - 4 * first));
                expand.Set("vrfCoefficients", coefficients);
                expand.Set("u_atlas", texture);
                expand.Set("u_tiles", new Vector4(across, up, 0, 0));
                expand.Set("u_previous", previous);
                (sums, spare) = (spare, sums);
                kit.Graphics.Fill(previous = kit.Fit(ref sums, basis.Tiling.Grid.X, height, Texels.Float4, target: true), expand);
            }
        }

        int Tiles => (basis.Modes + 3) / 4;

        /// <summary>Four whole modes, summed from their bricks.</summary>
        unsafe ushort[] Tile(int index)
        {
            Shape grid = basis.Tiling.Grid;
            var tile = new ushort[4 * basis.Fields * grid.Count];
            for (int place = 0; place < tile.Length / 4; place++)
            {
                int brick = basis.Tiling.Locate(place % grid.X, place / grid.X % grid.Y, 0, out int within);
                within += place / (int)grid.Count * (int)basis.Tiling.Sides.Count;
                for (int mode = 4 * index; mode < Math.Min(4 * index + 4, basis.Modes); mode++)
                {
                    float sum = 0;
                    bool whole = basis.Tiling.Bricks.Count == 1 && basis.Groups == Tiles && basis.Mix[0] == 0x3c00;
                    int first = whole ? mode : 4 * basis.FirstGroups[brick];
                    for (int row = first; row < (whole ? mode + 1 : 4 * basis.FirstGroups[brick + 1]); row++)
                        sum += Halves.ToSingle(basis.Mix[mode * basis.Rows + row])
                            * Halves.ToSingle(basis.Local[basis.Start(row) + 4 * within]);
                    tile[4 * place + mode % 4] = Halves.FromBits(*(uint*)&sum);
                }
            }
            return tile;
        }

        void AddAtlas()
        {
            int left = Tiles - sent, largest = kit.Graphics.MaxTextureSize;
            int across = Math.Min(Math.Min(left, MaxAcross), largest / basis.Tiling.Grid.X);
            int up = Math.Min(Math.Min((left + across - 1) / across, MaxTiles / across), largest / height);
            atlases.Add((kit.Texture(across * basis.Tiling.Grid.X, up * height, Texels.Half4, target: true), sent, across, up));
            places += across * up;
        }
    }
}
