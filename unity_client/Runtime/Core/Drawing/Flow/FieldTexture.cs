using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A grid in one texture. A volume's slices lie side by side as tiles, row after row.</summary>
    public readonly struct Mosaic
    {
        public readonly Shape Cells;
        public readonly int Across, Up;

        /// <summary>The texture is as near a square as whole tiles make it.</summary>
        internal Mosaic(in Shape cells)
        {
            Cells = cells;
            Across = Math.Min((int)Math.Ceiling(Math.Sqrt((double)cells.Z * cells.Y / cells.X)), cells.Z);
            Up = (cells.Z + Across - 1) / Across;
        }

        public int Width => Across * Cells.X;
        public int Height => Up * Cells.Y;

        /// <summary>Which of the texture's texels, counted row after row, holds the cell of this number.</summary>
        public int TexelOf(int cell)
        {
            int x = cell % Cells.X, y = cell / Cells.X % Cells.Y, z = cell / Cells.X / Cells.Y;
            return (z / Across * Cells.Y + y) * Width + z % Across * Cells.X + x;
        }

        internal void Bind(IMaterial material)
        {
            material.Set("u_shape", new Vector4(Cells.Vector, 0));
            material.Set("u_tiles", new Vector4(Across, Up, 0, 0));
        }
    }

    /// <summary>
    /// Up to three of a stream's fields at one time, in half floats: (a, b, c, 1) in the fluid, else 0.
    /// </summary>
    sealed class FieldTexture
    {
        /// <summary>What leads from a texel to SI values.</summary>
        public readonly Vector3 Offset, Scale;

        /// <summary>The grid's, in its own metres.</summary>
        public readonly Vector3 Size;

        public ITexture Texture;
        public Mosaic Mosaic;

        /// <summary>Rises whenever the texture is filled.</summary>
        public int Version;

        /// <summary>The versions of the coefficients and of the texture update that it was filled from.</summary>
        public (int Instant, int Update) Sources;

        /// <summary>When it was filled, on the local clock.</summary>
        public double FilledAt = double.NegativeInfinity;

        /// <summary>The second and third are -1 for none.</summary>
        public FieldTexture(FlowStream stream, int a, int b, int c)
        {
            Offset = new Vector3(Of(a).Offset, Of(b).Offset, Of(c).Offset);
            (Scale, Size) = (new Vector3(Of(a).Scale, Of(b).Scale, Of(c).Scale), stream.Size);

            (float Offset, float Scale) Of(int index) =>
                index < 0 ? (0, 0) : (stream.Fields[index].Offset, stream.Fields[index].Scale);
        }

        public void Bind(IMaterial material)
        {
            Mosaic.Bind(material);
            material.Set("u_field", Texture);
            material.Set("u_offset", new Vector4(Offset, 0));
            material.Set("u_scale", new Vector4(Scale, 0));
            material.Set("u_size", new Vector4(Size, 0));
        }
    }
}
