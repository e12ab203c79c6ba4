using System;

namespace Vrflow.Core
{
    /// <summary>A list of texels for a shader to look up, in rows that follow one another (docs/shaders.md).</summary>
    sealed class TexelTable : IDisposable
    {
        public const int Width = 4096;

        // A shader's index is a float32, which counts no farther.
        const long MostTexels = 1 << 24;

        public readonly ITexture Texture;

        readonly Kit kit;
        Array padded;

        public TexelTable(Kit kit, long texels, Texels format, bool target = false)
        {
            if (texels > MostTexels)
                throw new NotSupportedException(
                    $"The scene needs a table of {texels} texels, past the limit of {MostTexels}.");
            (this.kit, Texture) = (kit, kit.Texture(Width, RowsFor(texels), format, target: target));
        }

        public int Rows => Texture.Height;

        public static int RowsFor(long texels) => (int)Math.Max(1, (texels + Width - 1) / Width);

        /// <summary>
        /// Fills it from `values[start]` on, and with zeros past their end. A texel has `channels` of them.
        /// </summary>
        public TexelTable Write<T>(T[] values, int channels, int start = 0) where T : unmanaged
        {
            var whole = (T[])(padded ??= new T[Width * Rows * channels]);
            int count = Math.Clamp(values.Length - start, 0, whole.Length);
            if (count > 0) Array.Copy(values, start, whole, 0, count);
            Array.Clear(whole, count, whole.Length - count);
            Texture.Write(whole);
            return this;
        }

        public void Bind(IMaterial material, string name, string rowsName)
        {
            material.Set(name, Texture);
            material.Set(rowsName, Rows);
        }

        public void Fill(IMaterial material) => kit.Graphics.Fill(Texture, material);

        public void Dispose() => kit.Free(Texture);
    }
}
