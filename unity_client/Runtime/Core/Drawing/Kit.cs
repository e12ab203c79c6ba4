using System;
using System.Collections.Generic;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>The order in which kinds of thing are drawn. Each layer adds its own place to `Layers`.</summary>
    static class Order
    {
        public const int Solids = 0, Sky = 1, Layers = 2, Labels = 400, Panels = 401, InPanels = 402;
        public const int Menu = 403, Banner = 404, Beam = 405;

        /// <summary>Labels, the menu and the banner show through what is a little nearer than they are.</summary>
        public static Vector4 Pull(int order) => Vector4.UnitX * (order >= Menu ? 0.6f : order == Labels ? 0.25f : 0);
    }

    /// <summary>Makes GPU objects, and frees them together.</summary>
    sealed class Kit : IDisposable
    {
        public readonly IGraphics Graphics;

        readonly Anchor anchor;
        readonly HashSet<IDisposable> owned = new HashSet<IDisposable>();
        readonly Dictionary<Vector4[], ITexture> colormaps = new Dictionary<Vector4[], ITexture>();
        ITexture blank;

        public Kit(IGraphics graphics, Anchor anchor) => (Graphics, this.anchor) = (graphics, anchor);

        /// <summary>One texel of zeros, for a texture that a shader is told to leave out.</summary>
        public ITexture Blank
        {
            get
            {
                if (blank == null) (blank = Texture(1, 1, Texels.Byte4)).Write(new byte[4]);
                return blank;
            }
        }

        public IMesh Mesh() => Own(Graphics.NewMesh());

        public IMaterial Material(string shader, int order = 0) => Own(Graphics.NewMaterial(shader, order));

        public ITexture Texture(int width, int height, Texels format, bool smooth = false, bool target = false)
        {
            if (Math.Max(width, height) > Graphics.MaxTextureSize)
                throw new NotSupportedException(
                    $"The scene needs a texture of {width} x {height}, "
                    + $"past this device's limit of {Graphics.MaxTextureSize}.");
            return Own(Graphics.NewTexture(width, height, format, smooth, target));
        }

        /// <summary>Keeps a texture if it has this size, and replaces it otherwise.</summary>
        public ITexture Fit(
            ref ITexture texture, int width, int height, Texels format, bool smooth = false, bool target = false)
        {
            if (texture != null && texture.Width == width && texture.Height == height) return texture;
            Free(texture);
            return texture = Texture(width, height, format, smooth, target);
        }

        public void Free(IDisposable item)
        {
            if (owned.Remove(item)) item.Dispose();
        }

        public void Draw(IMesh mesh, IMaterial material) => Graphics.Draw(mesh, material, anchor.ToWorld);

        public void Draw(IMesh mesh, IMaterial material, in Matrix4x4 toScene) =>
            Graphics.Draw(mesh, material, toScene * anchor.ToWorld);

        /// <summary>With no scale, the shader keeps its plain colour.</summary>
        public void SetScale(IMaterial material, Scale scale)
        {
            material.Set("u_colormap", scale == null ? Blank : Colormap(scale.Stops));
            material.Set("u_stops", scale?.Stops.Length ?? 0);
            material.Set("u_range", scale == null ? default : new Vector4(scale.Low, scale.High, 0, 0));
        }

        public void Dispose()
        {
            foreach (IDisposable item in owned) item.Dispose();
            owned.Clear();
        }

        ITexture Colormap(Vector4[] stops)
        {
            if (colormaps.TryGetValue(stops, out ITexture texture)) return texture;
            var bytes = new List<byte>();
            foreach (Vector4 stop in stops)
                foreach (float part in new[] { stop.X, stop.Y, stop.Z, stop.W }) bytes.Add((byte)(255 * part + 0.5f));
            (colormaps[stops] = texture = Texture(stops.Length, 1, Texels.Byte4, smooth: true)).Write(bytes.ToArray());
            return texture;
        }

        T Own<T>(T item) where T : IDisposable
        {
            owned.Add(item);
            return item;
        }
    }
}
