using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Vrflow.Core
{
    /// <summary>Texel formats. None is sRGB.</summary>
    public enum Texels { Byte, Byte4, Half, Half4, Float, Float4 }

    /// <summary>All that the renderers ask of an engine.</summary>
    public interface IGraphics
    {
        int MaxTextureSize { get; }

        /// <summary>Whether any target has lost its contents, as happens when the device is reset.</summary>
        bool TargetsLost { get; }

        IFont Font { get; }

        /// <summary>
        /// Clamped, with no mipmaps. A target is written by `Fill` and `Copy`, and any other by `Write`.
        /// </summary>
        ITexture NewTexture(int width, int height, Texels format, bool smooth, bool target);

        IMesh NewMesh();

        /// <summary>Materials of a lower order are drawn first.</summary>
        IMaterial NewMaterial(string shader, int order);

        /// <summary>
        /// Copies the lowest `rows` of `source` into `target`, which is as wide, from its row `y` up.
        /// </summary>
        void Copy(ITexture source, int rows, ITexture target, int y);

        /// <summary>Runs a material over all of a target, now.</summary>
        void Fill(ITexture target, IMaterial material);

        /// <summary>Draws a mesh in this picture, with the values that the material has at its end.</summary>
        void Draw(IMesh mesh, IMaterial material, in Matrix4x4 toWorld);

        /// <summary>Four floats a texel. It waits for the GPU.</summary>
        float[] Read(ITexture target);
    }

    /// <summary>Rows go from the bottom up. An array may be longer than the texture needs.</summary>
    public interface ITexture : IDisposable
    {
        int Width { get; }
        int Height { get; }

        void Write<T>(T[] texels) where T : unmanaged;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Vertex
    {
        public Vector3 Position, Normal;
        public Vector4 Color, Uv;
    }

    public interface IMesh : IDisposable
    {
        /// <summary>`T` is `Vertex`, or `Vector3` for positions alone. A mesh keeps to one of them.</summary>
        void Write<T>(T[] vertices, int vertexCount, int[] triangles, int indexCount) where T : unmanaged;
    }

    public interface IMaterial : IDisposable
    {
        void Set(string name, float value);

        /// <summary>A shorter vector takes the first numbers.</summary>
        void Set(string name, Vector4 value);

        void Set(string name, ITexture texture);
    }

    /// <summary>
    /// A character's box from the pen on the baseline, in ems with y up, and its corners in the atlas.
    /// </summary>
    public sealed class Glyph
    {
        public float Advance, Left, Right, Bottom, Top;
        public Vector2 BottomLeft, BottomRight, TopLeft, TopRight;
    }

    public interface IFont
    {
        /// <summary>Coverage is in its alpha.</summary>
        ITexture Atlas { get; }

        /// <summary>Rises when the glyphs have moved in the atlas.</summary>
        int Version { get; }

        Glyph Find(char character);
    }
}
